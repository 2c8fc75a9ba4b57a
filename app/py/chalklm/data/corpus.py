"""Documents as the tokens that a trainer draws its windows from."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalklm.data.documents import Document, teaches, texts_of
from chalklm.data.framing import Mask, Places, Tokens, encoding_conversations, encoding_texts
from chalklm.data.unknown import without_unknown
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step, finish
from chalklm.tokenisers.base import Tokeniser, to_bytes
from chalklm.tokenisers.pretrained import PretrainedTokeniser
from chalklm.tokenisers.specials import BOS, PAD, Framing

STRIDE = 1 << 16  # documents or tokens handled at a time


@dataclass(frozen=True, eq=False)
class Split:
    tokens: Tokens
    mask: Mask | None = None  # True where predicting this token counts in the loss
    starts: NDArray[np.int64] | None = None  # where a window may begin; None is anywhere
    firsts: Places | None = None  # where each conversation begins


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
    firsts: Places  # where each conversation begins, if there is a mask

    def corpus(self, context: int | None = None) -> Corpus:
        if self.mask is not None:
            held = self.firsts >= self.cut
            train = Split(self.tokens[: self.cut], self.mask[: self.cut], firsts=self.firsts[~held])
            rest = Split(self.tokens[self.cut :], self.mask[self.cut :], firsts=self.firsts[held] - self.cut)
            corpus = Corpus(*(_conversation_windows(each, context, self.tokeniser.specials) for each in (train, rest)))
        elif context is not None and self.cut <= context:
            raise ChalkError(
                f"The text is too short: it gives {self.cut} tokens to train on, and a context of {context} needs more "
                "than that. Add more text, or choose a smaller context or model."
            )
        else:
            corpus = Corpus(Split(self.tokens[: self.cut]), Split(self.tokens[self.cut :]))
        self.tokeniser.record_data(self.framing, self.counts)
        return corpus


class Text(NamedTuple):
    """What a run learns from."""

    name: str
    documents: list[Document]
    validation: float | list[Document] = 0.1  # the share that is held out, or documents of its own
    private: bool = False  # whether it holds other people's messages

    def known_to(self, tokeniser: Tokeniser) -> "Text":
        """Without the characters that it has no token for."""
        held = without_unknown(self.validation, tokeniser) if isinstance(self.validation, list) else self.validation
        return self._replace(documents=without_unknown(self.documents, tokeniser), validation=held)

    def encoding(self, tokeniser: Tokeniser) -> Job[Encoded]:
        if not isinstance(self.validation, list):
            return (yield from encoding_documents(self.documents, tokeniser, self.validation))
        train = yield from encoding_documents(self.documents, tokeniser, 0)
        texts, mask = list(texts_of(self.validation)), None
        if train.mask is not None:
            tokens, mask, firsts = yield from encoding_conversations(self.validation, tokeniser)
            mask = np.concatenate([train.mask, mask])
            train = replace(train, firsts=np.concatenate([train.firsts, firsts + len(train.tokens)]))
        else:
            framed = train.framing == "documents"
            tokens = yield from encoding_texts(texts if framed else ["\n".join(texts)], tokeniser, framed=framed)
        return replace(train, tokens=np.concatenate([train.tokens, tokens]), mask=mask, by_document=True)

    def corpus(self, tokeniser: Tokeniser, context: int) -> Corpus:
        return finish(self.encoding(tokeniser)).corpus(context)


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
    if not any(map(teaches, documents)):
        raise ChalkError(
            "None of these conversations has an answer, so there is nothing to learn from them. "
            "Add the assistant's replies, or choose another file."
        )
    documents, held = yield from _shuffling(documents, fraction)
    framing: Framing = "text" if len(documents) == 1 else "documents"
    mask, firsts = None, np.empty(0, np.int64)
    if all(isinstance(document, str) for document in documents):
        tokens = yield from encoding_texts(list(texts_of(documents)), tokeniser, framed=framing == "documents")
        cut = yield from _start_of(list(texts_of(documents[len(documents) - held :])), tokens, tokeniser)
    else:
        framing = "conversations"
        tokens, mask, firsts = yield from encoding_conversations(documents, tokeniser)
        cut = int(firsts[-held]) if held else len(tokens)
    # Texts too few or too uneven to hold out whole give a tail instead.
    by_document = mask is not None or fraction / 3 < 1 - cut / max(len(tokens), 1) < min(fraction * 3, 1)
    if not by_document:
        cut = int(len(tokens) * (1 - fraction))
    counts = np.zeros(tokeniser.size, np.int64)
    for start in range(0, len(tokens), STRIDE):
        counts += np.bincount(tokens[start : start + STRIDE].astype(np.intp), minlength=tokeniser.size)
    return Encoded(tokeniser, framing, tokens, mask, cut, by_document, counts, firsts)


def _start_of(last: Sequence[str], tokens: Tokens, tokeniser: Tokeniser) -> Job[int]:
    """Where the last few documents begin. With another tool's tokeniser, <bos> may stand elsewhere too."""
    if last and not isinstance(tokeniser, PretrainedTokeniser):
        return int(np.flatnonzero(tokens == tokeniser.specials[BOS])[-len(last)])
    return len(tokens) - len((yield from encoding_texts(last, tokeniser, framed=True)))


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
    if context is None or mask is None or split.firsts is None or not len(tokens):
        return split
    firsts, step = split.firsts.tolist(), max(context // 2, 1)
    starts = [
        start
        for first, end in zip(firsts, [*firsts[1:], len(tokens)], strict=True)
        for start in range(first, max(end - context - 1 + step, first + 1), step)
        if mask[start + 1 : start + context + 1].any()
    ]
    padded = np.pad(tokens, (0, context), constant_values=specials[PAD])
    return Split(padded, np.pad(mask, (0, context)), np.array(starts, np.int64), split.firsts)
