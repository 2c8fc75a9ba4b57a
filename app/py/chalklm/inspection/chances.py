"""From scores to the next token: temperature, top-k, top-p and the draw, by the generator's own rules."""

from dataclasses import dataclass

import numpy as np

from chalklm.backends.numpy.kernels import drawn_from, in_the_draw
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from chalklm.graph import Array
from chalklm.tokenisers import Tokeniser

GUESSES = 5
CANDIDATES = 10
THINNEST_SLICE = 0.002


@dataclass(frozen=True)
class Token:
    id: int
    label: str


@dataclass(frozen=True)
class Guess(Token):
    chance: float


@dataclass(frozen=True)
class Candidate(Token):
    score: float
    plain: float  # the model's own probability
    tempered: float  # after temperature
    chance: float  # of being drawn, after top-k and top-p too
    usual: float | None  # that chance with every head on, if some are off


@dataclass(frozen=True)
class Slice(Guess):
    start: float  # the token is drawn by the numbers from here to `start + chance`


@dataclass(frozen=True)
class Chances:
    candidates: list[Candidate]  # the likeliest first
    slices: list[Slice]  # those wide enough to see
    kept: int  # tokens in the draw,
    choices: int  # of so many
    draw: float
    drawn: Token
    shift: float | None  # the share of the probability that the heads which are off have moved


def labelled(ids: list[int], tokeniser: Tokeniser) -> list[Token]:
    return [Token(token, tokeniser.label(token)) for token in ids]


def probabilities(logits: Array, allowed: Array) -> Array:
    """For the tokeniser's ids. Those that are not allowed get 0."""
    scores = logits[: len(allowed)]
    if not np.isfinite(scores).all():
        raise ChalkError("The model's scores are not numbers. Train it again with a lower rate.")
    weights: Array = np.exp(np.where(allowed, scores - scores[allowed].max(), -np.inf))
    weights /= weights.sum()
    return weights


def likeliest(chances: Array, count: int) -> list[int]:
    return [token for token in np.argsort(-chances, kind="stable")[:count].tolist() if chances[token] > 0]


def guesses(chances: Array, tokeniser: Tokeniser) -> list[Guess]:
    return [Guess(token, tokeniser.label(token), float(chances[token])) for token in likeliest(chances, GUESSES)]


def chances_from(logits: Array, tokeniser: Tokeniser, sampling: Sampling, usual: Array | None = None) -> Chances:
    """For the last of the `max_tokens` draws that `sampling` makes. `usual` are the logits with every head on."""
    if not sampling.max_tokens or any(len(row) < tokeniser.size for row in (logits, usual) if row is not None):
        raise ChalkError("Those scores are not this model's. Look at a token again.")
    allowed, (top_k, top_p, draw, sharpness) = tokeniser.allowed(), sampling.table()[-1]

    def stages(scores: Array) -> tuple[Array, Array, Array]:
        tempered = probabilities(scores * sharpness, allowed)
        kept = in_the_draw(tempered, top_k, top_p)
        return probabilities(scores, allowed), tempered, kept / kept.sum()

    plain, tempered, final = stages(logits)
    before = None if usual is None else stages(usual)
    shown = likeliest(plain if before is None else np.maximum(plain, before[0]), CANDIDATES)
    candidates = [
        Candidate(
            token,
            tokeniser.label(token),
            float(logits[token]),
            float(plain[token]),
            float(tempered[token]),
            float(final[token]),
            None if before is None else float(before[2][token]),
        )
        for token in sorted(shown, key=lambda token: -plain[token])
    ]
    drawn, starts = drawn_from(final, draw), final.cumsum() - final
    wide = sorted({drawn, *np.flatnonzero(final >= THINNEST_SLICE).tolist()})
    return Chances(
        candidates=candidates,
        slices=[Slice(token, tokeniser.label(token), float(final[token]), float(starts[token])) for token in wide],
        kept=int((final > 0).sum()),
        choices=int(allowed.sum()),
        draw=float(draw),
        drawn=Token(drawn, tokeniser.label(drawn)),
        shift=None if before is None else float(np.abs(plain - before[0]).sum() / 2),
    )
