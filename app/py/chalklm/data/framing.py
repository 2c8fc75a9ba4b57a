"""Puts the special tokens around documents and turns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from chalklm.data.documents import Document, Turn
from chalklm.tokenisers.base import Ids, Tokeniser
from chalklm.tokenisers.specials import BOS, EOS, TURN_IDS


def encode_conversation(
    turns: Sequence[Turn], tokeniser: Tokeniser
) -> tuple[Ids, NDArray[np.bool_]]:
    """The ids, and beside them the loss mask: the assistant's words, their end, and <eos>."""
    ids, mask = [BOS], [False]
    for role, content in turns:
        start, end = TURN_IDS[role]
        said = [*tokeniser.encode(content).tolist(), end]
        ids += [start, *said]
        mask += [False] + [role == "assistant"] * len(said)
    return np.array([*ids, EOS], np.int32), np.array([*mask, True])


def encode_chat_prompt(turns: Sequence[Turn], tokeniser: Tokeniser) -> list[int]:
    """The conversation so far, ending where the assistant's reply begins."""
    ids, _ = encode_conversation(turns, tokeniser)
    return [*ids[:-1].tolist(), TURN_IDS["assistant"][0]]


def encode_masked(document: Document, tokeniser: Tokeniser) -> tuple[Ids, NDArray[np.bool_]]:
    """A document among conversations. All of a plain text counts in the loss."""
    if not isinstance(document, str):
        return encode_conversation(document, tokeniser)
    ids = np.array([BOS, *tokeniser.encode(document).tolist(), EOS], np.int32)
    return ids, ids != BOS


def frame(ids: Ids, lengths: Ids) -> Ids:
    """Texts that lie end to end, each put between <bos> and <eos>."""
    ends = np.cumsum(lengths)
    places = np.stack([ends - lengths, ends], axis=1).ravel()
    return np.insert(ids, places, np.tile([BOS, EOS], len(lengths)))
