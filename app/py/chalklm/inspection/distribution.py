"""From logits to the next token: temperature, top-k, top-p and the draw, by the generator's own rules."""

from dataclasses import dataclass

import numpy as np

from chalklm.backends.numpy.kernels import drawn_from, in_the_draw
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from chalklm.generation.sampling import UNLIKELY, Sampler
from chalklm.graph import Array
from chalklm.ops import constant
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
    probability: float


@dataclass(frozen=True)
class Candidate(Token):
    logit: float
    plain: float  # the model's own probability
    tempered: float  # after temperature
    probability: float  # of being drawn, after top-k and top-p too
    usual: float | None  # that probability with every head on, if some are off


@dataclass(frozen=True)
class Slice(Guess):
    start: float  # the token is drawn by the numbers from here to `start + probability`


@dataclass(frozen=True)
class Distribution:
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
    known = logits[: len(allowed)]
    if not np.isfinite(known).all():
        raise ChalkError("The model's logits are not numbers. Train it again with a lower learning rate.")
    weights: Array = np.exp(np.where(allowed, known - known[allowed].max(), -np.inf))
    weights /= weights.sum()
    return weights


def likeliest(shares: Array, count: int) -> list[int]:
    return [token for token in np.argsort(-shares, kind="stable")[:count].tolist() if shares[token] > 0]


def guesses(shares: Array, tokeniser: Tokeniser) -> list[Guess]:
    return [Guess(token, tokeniser.label(token), float(shares[token])) for token in likeliest(shares, GUESSES)]


def distribution_from(
    logits: Array, tokeniser: Tokeniser, sampling: Sampling, sampler: Sampler, usual: Array | None = None
) -> Distribution:
    """For the last of the `max_tokens` draws that `sampling` makes. `usual` are the logits with every head on."""
    if not sampling.max_tokens or any(len(row) < tokeniser.size for row in (logits, usual) if row is not None):
        raise ChalkError("Those logits are not this model's. Look at a token again.")
    allowed, (top_k, top_p, draw, temperature) = tokeniser.allowed(), sampling.table()[-1]

    def stages(row: Array) -> tuple[Array, Array, Array]:
        permitted = np.pad(allowed, (0, len(row) - len(allowed)))
        tempered = (
            sampler(constant(np.where(permitted, row, UNLIKELY)), constant(temperature)).numpy()[: len(allowed)]
            * allowed
        )
        kept = in_the_draw(tempered, top_k, top_p)
        return probabilities(row, allowed), tempered, kept / kept.sum()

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
    return Distribution(
        candidates=candidates,
        slices=[Slice(token, tokeniser.label(token), float(final[token]), float(starts[token])) for token in wide],
        kept=int((final > 0).sum()),
        choices=int(allowed.sum()),
        draw=float(draw),
        drawn=Token(drawn, tokeniser.label(drawn)),
        shift=None if before is None else float(np.abs(plain - before[0]).sum() / 2),
    )
