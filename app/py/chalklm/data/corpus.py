"""Documents as the tokens that a trainer draws its windows from."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalklm.data.documents import Document, texts_of
from chalklm.data.framing import encode_masked, frame
from chalklm.errors import ChalkError
from chalklm.tokenisers.base import Tokeniser, to_bytes
from chalklm.tokenisers.specials import BOS, PAD


@dataclass(frozen=True, eq=False)
class Split:
    tokens: NDArray[np.unsignedinteger[Any]]
    mask: NDArray[np.bool_] | None = None  # True where predicting this token counts in the loss
    starts: NDArray[np.int64] | None = None  # where a window may begin; None is anywhere


@dataclass(frozen=True, eq=False)
class Corpus:
    train: Split
    validation: Split  # empty when there are too few conversations to spare one

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same tokens, split in the same place."""
        digest = hashlib.sha256(str(len(self.train.tokens)).encode())
        for split in (self.train, self.validation):
            digest.update(np.ascontiguousarray(split.tokens).data)
        return digest.hexdigest()[:16]


def build_corpus(
    documents: Sequence[Document],
    tokeniser: Tokeniser,
    *,
    context: int | None = None,
    validation_fraction: float = 0.1,
) -> Corpus:
    """Encodes and splits the documents, and records on the tokeniser how they were framed.

    One whole text gets no specials and gives its tail for validation. Several documents are
    shuffled, and whole ones are held out. Given the model's `context`, windows begin where
    conversations do, and a text too short for one window is refused.
    """
    if not documents:
        raise ChalkError("There is no text to learn from. Give a file or paste some text.")
    dtype = np.uint16 if tokeniser.size <= 1 << 16 else np.uint32
    if not all(isinstance(document, str) for document in documents):
        parts = _hold_out(documents, validation_fraction)
        corpus = Corpus(*(_conversations(part, tokeniser, context, dtype) for part in parts))
        tokeniser.framing = "conversations"
        return corpus
    if len(documents) == 1:
        tokens, held = tokeniser.encode(next(texts_of(documents))).astype(dtype), 0
    else:
        train, validation = _hold_out(documents, validation_fraction)
        ids, lengths = tokeniser.encode_many(list(texts_of(train + validation)))
        tokens = frame(ids, lengths).astype(dtype)
        held = int((lengths[len(train) :] + 2).sum())
    cut = len(tokens) - held
    if not validation_fraction / 3 <= held / max(len(tokens), 1) <= validation_fraction * 3:
        cut = int(len(tokens) * (1 - validation_fraction))
    if context is not None and cut <= context:
        raise ChalkError(
            f"The text gives {cut} tokens to train on, and a context of {context} needs more "
            "than that. Add more text, or choose a smaller context."
        )
    tokeniser.framing = "text" if len(documents) == 1 else "documents"
    return Corpus(Split(tokens[:cut]), Split(tokens[cut:]))


def _hold_out(
    documents: Sequence[Document], fraction: float
) -> tuple[list[Document], list[Document]]:
    """Shuffles and splits by hashes, so that copies of a document all fall on one side."""
    keys = np.array([zlib.crc32(to_bytes("".join(texts_of([d])))) for d in documents], np.uint32)
    held = keys < np.sort(keys)[int(len(keys) * fraction)]
    mixed = (keys + np.arange(len(keys), dtype=np.uint32)) * np.uint32(0x9E3779B1)
    order = np.argsort(mixed, kind="stable")
    train, validation = order[~held[order]], order[held[order]]
    return [documents[i] for i in train], [documents[i] for i in validation]


def _conversations(
    documents: Sequence[Document],
    tokeniser: Tokeniser,
    context: int | None,
    dtype: type[np.unsignedinteger[Any]],
) -> Split:
    if not documents:
        return Split(np.empty(0, dtype), np.empty(0, np.bool_))
    parts = [encode_masked(document, tokeniser) for document in documents]
    parts.append((np.full(context or 0, PAD, np.int32), np.zeros(context or 0, np.bool_)))
    tokens = np.concatenate([ids for ids, _ in parts]).astype(dtype)
    mask = np.concatenate([counted for _, counted in parts])
    if context is None:
        return Split(tokens, mask)
    # A conversation longer than the context is also entered part of the way through.
    firsts = np.flatnonzero(tokens == BOS).tolist()
    step = max(context // 2, 1)
    starts = np.array(
        [
            start
            for first, end in zip(firsts, [*firsts[1:], len(tokens) - context], strict=True)
            for start in range(first, max(end - context - 1 + step, first + 1), step)
            if mask[start + 1 : start + context + 1].any()
        ],
        np.int64,
    )
    return Split(tokens, mask, starts)
