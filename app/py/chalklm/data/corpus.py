"""Documents as the tokens that a trainer draws its windows from."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from chalklm.data.documents import Document, texts_of
from chalklm.data.framing import Mask, Tokens, encoding_conversations, encoding_texts
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step, finish
from chalklm.tokenisers.base import Tokeniser, to_bytes
from chalklm.tokenisers.specials import BOS, PAD, Framing

STRIDE = 1 << 16  # documents or tokens handled at a time


@dataclass(frozen=True, eq=False)
class Split:
    tokens: Tokens
    mask: Mask | None = None  # True where predicting this token counts in the loss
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


@dataclass(frozen=True, eq=False)
class Encoded:
    """Documents encoded and split, which is all the slow work, and does not depend on the model."""

    tokeniser: Tokeniser
    framing: Framing
    tokens: Tokens
    mask: Mask | None
    cut: int  # training tokens lie before this place, validation tokens from it on
    by_document: bool  # False if validation is a tail
    counts: NDArray[np.int64]  # by id

    def corpus(self, context: int | None = None) -> Corpus:
        if self.mask is not None:
            parts = (Split(self.tokens[part], self.mask[part]) for part in (slice(self.cut), slice(self.cut, None)))
            corpus = Corpus(*(_conversation_windows(part, context, self.tokeniser.specials) for part in parts))
        elif context is not None and self.cut <= context:
            raise ChalkError(
                f"The text is too short: it gives {self.cut} tokens to train on, and a context of {context} needs more "
                "than that. Add more text, or choose a smaller context or model."
            )
        else:
            corpus = Corpus(Split(self.tokens[: self.cut]), Split(self.tokens[self.cut :]))
        self.tokeniser.record_data(self.framing, self.counts)
        return corpus


def build_corpus(
    documents: Sequence[Document], tokeniser: Tokeniser, *, context: int | None = None, validation_fraction: float = 0.1
) -> Corpus:
    """Encodes and splits the documents, and records on the tokeniser how they were framed.

    One whole text gets no specials and gives its tail for validation. Several documents are shuffled, and whole ones
    are held out. Given the model's `context`, windows begin where conversations do, and too short a text is refused.
    """
    return finish(encoding_documents(documents, tokeniser, validation_fraction)).corpus(context)


def encoding_documents(documents: Sequence[Document], tokeniser: Tokeniser, fraction: float = 0.1) -> Job[Encoded]:
    if not documents:
        raise ChalkError("There is no text to learn from. Give a file or paste some text.")
    if not 0 <= fraction < 1:
        raise ChalkError(f"A validation fraction of {fraction} is not possible. Choose one from 0 to below 1.")
    documents, held = yield from _shuffling(documents, fraction)
    framing: Framing = "text" if len(documents) == 1 else "documents"
    mask = None
    if all(isinstance(document, str) for document in documents):
        tokens = yield from encoding_texts(list(texts_of(documents)), tokeniser, framed=framing == "documents")
    else:
        framing = "conversations"
        tokens, mask = yield from encoding_conversations(documents, tokeniser)
    cut = int(np.flatnonzero(tokens == tokeniser.specials[BOS])[-held]) if held else len(tokens)
    # Texts too few or too uneven to hold out whole give a tail instead.
    by_document = mask is not None or fraction / 3 < 1 - cut / max(len(tokens), 1) < min(fraction * 3, 1)
    if not by_document:
        cut = int(len(tokens) * (1 - fraction))
    counts = np.zeros(tokeniser.size, np.int64)
    for start in range(0, len(tokens), STRIDE):
        counts += np.bincount(tokens[start : start + STRIDE].astype(np.intp), minlength=tokeniser.size)
    return Encoded(tokeniser, framing, tokens, mask, cut, by_document, counts)


def _shuffling(documents: Sequence[Document], fraction: float) -> Job[tuple[list[Document], int]]:
    """A fixed shuffle, and how many at its end to hold out. Copies of a document all fall on one side."""
    if len(documents) == 1:
        return list(documents), 0
    keys = np.empty(len(documents), np.uint32)
    for start in range(0, len(documents), STRIDE):
        keys[start : start + STRIDE] = [_hash(document) for document in documents[start : start + STRIDE]]
        yield Step("encoding", 0.0)
    spared = int(len(keys) * fraction)
    held = keys < np.partition(keys, spared)[spared]
    mixed = np.multiply(keys + np.arange(len(keys), dtype=np.uint32), np.uint32(0x9E3779B1))
    order = np.argsort(mixed >> 1 | held.astype(np.uint32) << 31, kind="stable")
    return list(map(documents.__getitem__, order)), int(held.sum())


def _hash(document: Document) -> int:
    text = document if isinstance(document, str) else "".join(turn.content for turn in document)
    return zlib.crc32(to_bytes(text))


def _conversation_windows(split: Split, context: int | None, specials: Sequence[int]) -> Split:
    """Pads the end so that the last conversation has a whole window, and enters long ones part of the way in too."""
    tokens, mask = split.tokens, split.mask
    if context is None or mask is None or not len(tokens):
        return split
    firsts, step = np.flatnonzero(tokens == specials[BOS]).tolist(), max(context // 2, 1)
    starts = [
        start
        for first, end in zip(firsts, [*firsts[1:], len(tokens)], strict=True)
        for start in range(first, max(end - context - 1 + step, first + 1), step)
        if mask[start + 1 : start + context + 1].any()
    ]
    padded = np.pad(tokens, (0, context), constant_values=specials[PAD])
    return Split(padded, np.pad(mask, (0, context)), np.array(starts, np.int64))
