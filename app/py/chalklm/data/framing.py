"""Encodes documents, with the special tokens around them and their turns."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalklm.data.documents import Document, Turn, texts_of
from chalklm.jobs import Job, Step, finish
from chalklm.tokenisers.base import Ids, Tokeniser
from chalklm.tokenisers.batches import batches
from chalklm.tokenisers.pretrained import PretrainedTokeniser
from chalklm.tokenisers.specials import BOS, EOS, TURN_IDS

Tokens = NDArray[np.unsignedinteger[Any]]
Mask = NDArray[np.bool_]
Places = NDArray[np.int64]

RESERVED_TOKENS = 110_000_000  # at most, ahead of those already encoded
MOST_TURNS = 32  # a template is rendered again for each answer, so a longer conversation is learnt in parts


def encode_conversation(turns: Sequence[Turn], tokeniser: Tokeniser) -> tuple[Ids, Mask]:
    """The ids, and beside them the loss mask: the assistant's words, their end, and <eos>.

    A model that came with a chat template is shown what that writes, and learns each answer with its stop token.
    """
    tokens, mask, _ = finish(encoding_conversations([tuple(turns)], tokeniser))
    return tokens.astype(np.int32), mask


def encode_chat_prompt(turns: Sequence[Turn], tokeniser: Tokeniser) -> list[int]:
    """The conversation so far, ending where the assistant's reply begins."""
    if isinstance(tokeniser, PretrainedTokeniser):
        return tokeniser.encode_chat(turns)
    ids, _ = encode_conversation(turns, tokeniser)
    return [*ids[:-1].tolist(), tokeniser.specials[TURN_IDS["assistant"][0]]]


def fitted_chat_prompt(turns: Sequence[Turn], tokeniser: Tokeniser, context: int) -> list[int]:
    """A model is shown what it has learnt to read: a chat from its beginning, and one question if that is all it knows.

    So the earliest exchanges are left out whole, until the rest leaves room to answer.
    """
    system = [turn for turn in turns[:1] if turn.role == "system"]
    later = [n for n in range(1, len(turns)) if turns[n].role == "user" and turns[n - 1].role == "assistant"]
    ids: list[int] = []
    for first in [*later[::-1], len(system)]:
        longer = encode_chat_prompt([*system, *turns[first:]], tokeniser)
        if ids and (len(longer) > context * 3 // 4 or not tokeniser.follows_up):
            break
        ids = longer
    return ids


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


def encoding_conversations(documents: Sequence[Document], tokeniser: Tokeniser) -> Job[tuple[Tokens, Mask, Places]]:
    """The ids end to end, the loss mask, and where each document begins. A plain text all counts in the loss."""
    if isinstance(tokeniser, PretrainedTokeniser):
        return (yield from _encoding_by_template(documents, tokeniser))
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
    return tokens, mask, np.flatnonzero(tokens == specials[BOS])


def _encoding_by_template(
    documents: Sequence[Document], tokeniser: PretrainedTokeniser
) -> Job[tuple[Tokens, Mask, Places]]:
    parts, firsts, size = [(np.empty(0, np.int32), np.empty(0, np.bool_))], [], 0
    for index, document in enumerate(documents):
        if isinstance(document, str):
            ids = np.array([tokeniser.specials[BOS], *tokeniser.encode(document), tokeniser.specials[EOS]], np.int32)
            new = [(ids, np.arange(len(ids)) > 0)]
        else:
            new = [tokeniser.encode_conversation(turns) for turns in _in_parts(document)]
        firsts.append(size)
        parts += new
        size += sum(len(ids) for ids, _ in new)
        if index % 20 == 19:
            yield Step("encoding", index / len(documents))
    tokens, mask = (np.concatenate(each) for each in zip(*parts, strict=True))
    return tokens.astype(np.uint16 if tokeniser.size <= 1 << 16 else np.uint32), mask, np.array(firsts, np.int64)


def _in_parts(turns: Sequence[Turn]) -> Iterator[Sequence[Turn]]:
    """Each part begins with a question where there is one, after the system's turn."""
    system, start = [turn for turn in turns[:1] if turn.role == "system"], 0
    for n in range(1, len(turns) + 1):
        if n == len(turns) or n - start >= MOST_TURNS * (1 if turns[n].role == "user" else 2):
            yield [*system * bool(start), *turns[start:n]]
            start = n
