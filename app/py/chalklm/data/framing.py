"""Encodes documents, with the special tokens around them and their turns."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalklm.data.documents import Document, Turn, texts_of
from chalklm.jobs import Job, Step, finish
from chalklm.tokenisers.base import Ids, Tokeniser
from chalklm.tokenisers.batches import batches
from chalklm.tokenisers.specials import BOS, EOS, TURN_IDS

Tokens = NDArray[np.unsignedinteger[Any]]
Mask = NDArray[np.bool_]

RESERVED_TOKENS = 110_000_000  # at most, ahead of those already encoded


def encode_conversation(turns: Sequence[Turn], tokeniser: Tokeniser) -> tuple[Ids, Mask]:
    """The ids, and beside them the loss mask: the assistant's words, their end, and <eos>."""
    tokens, mask = finish(encoding_conversations([tuple(turns)], tokeniser))
    return tokens.astype(np.int32), mask


def encode_chat_prompt(turns: Sequence[Turn], tokeniser: Tokeniser) -> list[int]:
    """The conversation so far, ending where the assistant's reply begins."""
    ids, _ = encode_conversation(turns, tokeniser)
    return [*ids[:-1].tolist(), tokeniser.specials[TURN_IDS["assistant"][0]]]


def encoding_texts(texts: Sequence[str], tokeniser: Tokeniser, *, framed: bool) -> Job[Tokens]:
    """The texts' ids end to end, each text between <bos> and <eos> if `framed`."""
    tokens: Tokens = np.empty(0, np.uint16 if tokeniser.size <= 1 << 16 else np.uint32)
    size = 0
    for batch in batches(texts):
        ids, lengths = tokeniser.encode_many(batch.texts)
        if framed:
            ends = np.cumsum(lengths)
            marks = np.tile([tokeniser.specials[BOS], tokeniser.specials[EOS]], len(lengths))
            ids = np.insert(ids, np.stack([ends - lengths, ends], axis=1).ravel(), marks)
            ids = ids[0 if batch.opens else 1 : None if batch.closes else -1]
        end = size + len(ids)
        if end > len(tokens):  # room for the rest at this rate: growing by steps would leave holes in Pyodide's heap
            tokens.resize(end + min(int(end * (1.05 / batch.done - 1.05)), RESERVED_TOKENS), refcheck=False)
        tokens[size:end], size = ids, end
        yield Step("encoding", batch.done)
    tokens.resize(size, refcheck=False)
    return tokens


def encoding_conversations(documents: Sequence[Document], tokeniser: Tokeniser) -> Job[tuple[Tokens, Mask]]:
    """The ids end to end, and the loss mask. A plain text among conversations all counts in the loss."""
    said = yield from encoding_texts(list(texts_of(documents)), tokeniser, framed=True)
    specials = tokeniser.specials
    starts = np.flatnonzero(said == specials[BOS]).tolist()
    spans = ((start, following - 1) for start, following in pairwise([*starts, len(said)]))
    size = len(said) + 2 * sum(not isinstance(document, str) for document in documents)
    tokens, mask, at = np.empty(size, said.dtype), np.zeros(size, np.bool_), 0
    for index, document in enumerate(documents):
        tokens[at] = specials[BOS]
        at += 1
        if isinstance(document, str):
            start, end = next(spans)
            length = end - start - 1
            tokens[at : at + length], mask[at : at + length] = said[start + 1 : end], True
            at += length
        else:
            for (role, _), (start, end) in zip(document, spans, strict=False):
                last = at + end - start
                tokens[at:last] = said[start:end]
                tokens[at], tokens[last] = (specials[mark] for mark in TURN_IDS[role])
                mask[at + 1 : last + 1] = role == "assistant"
                at = last + 1
        tokens[at], mask[at] = specials[EOS], True
        at += 1
        if index % 1000 == 999:
            yield Step("encoding", 1.0)
    return tokens, mask
