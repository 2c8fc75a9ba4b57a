"""Scores a model on a text in bits per byte, so that models with any tokeniser and context can be compared."""

import math
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chalklm.backends import Backend
from chalklm.data.framing import encoding_texts
from chalklm.data.unknown import without_unknown
from chalklm.errors import ChalkError
from chalklm.jobs import finish
from chalklm.models import LanguageModel
from chalklm.ops import Tensor, cross_entropy, graph_of
from chalklm.tokenisers.base import Tokeniser, to_bytes
from chalklm.tokenisers.specials import BOS, EOS

UNKNOWN_BITS = 8  # for each byte that no token stands for
MOST_TOKENS, MOST_LOGITS = 2048, 1 << 22  # in one batch, unless a single window has more


@dataclass(frozen=True)
class Spelling:
    """A text as a model's tokens. The first is given, and is no part of the text."""

    tokens: NDArray[np.int64]
    counted: NDArray[np.bool_]  # which tokens the model pays for
    size: int  # the text's bytes,
    unknown: int  # and how many of them have no token


def spell(texts: Sequence[str], tokeniser: Tokeniser) -> Spelling:
    """The text is `texts` with a line break between each two. A model that learnt from documents says it with <eos>."""
    whole, framed = "\n".join(texts), tokeniser.framing != "text"
    if not framed:
        texts = [whole]
    elif not any(b"\n" in tokeniser.pieces[token] for token in np.flatnonzero(tokeniser.allowed()).tolist()):
        texts = whole.split("\n")  # its documents were lines
    known = [str(text) for text in without_unknown(texts, tokeniser)]
    tokens = finish(encoding_texts(known, tokeniser, framed=framed)).astype(np.int64)
    tokens = tokens[:-1] if framed else np.append(tokeniser.encode_prompt(""), tokens)
    lengths = tokeniser.byte_lengths()[tokens]
    if framed:
        lengths[tokens == tokeniser.specials[EOS]] = 1
        lengths[tokens == tokeniser.specials[BOS]] = 0
    lengths[0], size = 0, len(to_bytes(whole))
    return Spelling(tokens, lengths > 0, size, max(size - int(lengths.sum()), 0))


async def scoring(model: LanguageModel, spelling: Spelling, backend: Backend) -> AsyncIterator[tuple[float, float]]:
    """Gives the share that is done and the bits per byte so far, last of all for the whole text.

    Windows overlap by half. Each pays only for the tokens that the one before did not reach.
    """
    bits, last = float(UNKNOWN_BITS * spelling.unknown), len(spelling.tokens) - 1
    yield 0.0, bits / spelling.size
    if not last:
        return
    window = min(model.config.context, last)
    stride = max(window // 2, 1)
    starts = np.arange(0, last - window + stride, stride)
    rows = max(min(len(starts), MOST_TOKENS // window, MOST_LOGITS // (window * model.config.vocab_size)), 1)
    starts = np.append(starts, np.full(-len(starts) % rows, last))

    def total(tokens: Tensor, mask: Tensor) -> dict[str, Tensor]:
        return {"nats": (cross_entropy(model.logits(tokens[:, :-1]), tokens[:, 1:]) * mask).sum()}

    program = await backend.compile(graph_of(total, tokens=(rows, window + 1), mask=(rows, window)))
    try:
        for first in range(0, len(starts), rows):
            begins = starts[first : first + rows, None]
            places = begins + np.arange(window + 1)  # (rows, window + 1)
            new = (places <= last) & ((begins == 0) | (places > begins + window - stride))
            places = places.clip(max=last)
            mask = (new & spelling.counted[places])[:, 1:]
            bits += float((await program.once(tokens=spelling.tokens[places], mask=mask))["nats"]) / math.log(2)
            if not math.isfinite(bits):
                raise ChalkError("This model's logits are not numbers. Train it again with a lower learning rate.")
            yield (first + rows) / len(starts), bits / spelling.size
    finally:
        program.close()
