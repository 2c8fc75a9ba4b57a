"""How a tokeniser cuts a text, and what its vocabulary holds."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from chalklm.data.corpus import Encoded
from chalklm.data.dataset import tidy
from chalklm.errors import ChalkError
from chalklm.tokenisers import BPETokeniser, Tokeniser
from chalklm.tokenisers.bpe import FIRST_MERGED
from chalklm.tokenisers.training import shortfall

LONGEST_TEXT = 5000  # characters shown as tokens
PAGE = 120  # vocabulary entries at a time
PARAMETERS_A_TOKEN = 20  # past this, a model soon has its text by heart


@dataclass(frozen=True)
class TokenSummary:
    kind: str
    size: int
    merges: int
    train_tokens: int
    validation_tokens: int
    by_document: bool  # whether validation is whole documents, and not a tail
    most_parameters: int  # the text is too small for a larger model
    shortfall: str | None


@dataclass(frozen=True)
class Token:
    id: int | None  # None for a character outside the vocabulary
    label: str


@dataclass(frozen=True)
class MergeStep:
    left: Token
    right: Token
    merged: Token
    seen: int


@dataclass(frozen=True)
class Cut:
    tokens: list[Token]
    characters: int
    last_merge: MergeStep | None


@dataclass(frozen=True)
class Entry:
    token: Token
    count: int


@dataclass(frozen=True)
class Vocabulary:
    matches: int
    entries: list[Entry]


def summary_of(encoded: Encoded, asked_size: int) -> TokenSummary:
    tokeniser = encoded.tokeniser
    return TokenSummary(
        kind=tokeniser.kind,
        size=tokeniser.size,
        merges=len(tokeniser.merges) if isinstance(tokeniser, BPETokeniser) else 0,
        train_tokens=encoded.cut,
        validation_tokens=len(encoded.tokens) - encoded.cut,
        by_document=encoded.by_document,
        most_parameters=encoded.cut * PARAMETERS_A_TOKEN,
        shortfall=shortfall(tokeniser, asked_size),
    )


def cut_text(text: str, tokeniser: Tokeniser, merges: int | None) -> Cut:
    """Any text as tokens. With `merges`, as BPE would have cut it when it had learned only that many."""
    if len(text) > LONGEST_TEXT:
        raise ChalkError(f"Up to {LONGEST_TEXT:,} characters can be shown as tokens. Use a shorter text.")
    text, step = tidy(text), None
    if isinstance(tokeniser, BPETokeniser):
        tokeniser = tokeniser if merges is None else tokeniser.after(max(merges, 0))
        if tokeniser.merges:
            left, right, seen = tokeniser.merges[-1]
            merged = FIRST_MERGED + len(tokeniser.merges) - 1
            step = MergeStep(_token(tokeniser, left), _token(tokeniser, right), _token(tokeniser, merged), seen)
    unknown, tokens = set(tokeniser.unknown(text)), []
    for before, at in pairwise([-1, *(i for i, character in enumerate(text) if character in unknown), len(text)]):
        tokens += [_token(tokeniser, token) for token in tokeniser.encode(text[before + 1 : at]).tolist()]
        tokens += [Token(None, character) for character in text[at : at + 1]]
    return Cut(tokens, len(text), step)


def vocabulary_of(encoded: Encoded, search: str, pages: int) -> Vocabulary:
    """The tokens that contain `search`, commonest in the text first."""
    tokens = (_token(encoded.tokeniser, i) for i in np.argsort(-encoded.counts, kind="stable").tolist())
    matches = [token for token in tokens if search.casefold() in token.label.casefold()]
    shown = matches[: pages * PAGE]
    return Vocabulary(len(matches), [Entry(token, int(encoded.counts[token.id or 0])) for token in shown])


def _token(tokeniser: Tokeniser, token: int) -> Token:
    return Token(token, tokeniser.label(token))
