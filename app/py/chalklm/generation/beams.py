"""Beam search: the likeliest ways to go on, where sampling follows one way by chance."""

from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from chalklm.checks import check_fields
from chalklm.generation.generator import Generator

LONGEST_WORD = 24  # tokens past `max_tokens` that a beam may take to finish its word


@dataclass(frozen=True)
class Search:
    beams: int = 4
    max_tokens: int = 20

    def __post_init__(self) -> None:
        check_fields(self, beams=(1, 32), max_tokens=(1, 1000))


@dataclass(frozen=True)
class Beam:
    ids: tuple[int, ...]
    log_probability: float  # of its tokens, and of the one that stopped it
    finished: bool


async def beam_search(
    generator: Generator,
    prompt: Sequence[int],
    search: Search,
    stop_ids: Collection[int] = (),
    word_starts: Collection[int] | None = None,
) -> AsyncIterator[list[Beam]]:
    """Yields the best beams after each token, likeliest first. The last list is the answer.

    With `word_starts`, a beam that has `max_tokens` goes on until its likeliest next token is one of those.
    """
    beams, me = [Beam((), 0.0, False)], object()
    longest = search.max_tokens + (0 if word_starts is None else LONGEST_WORD)
    while growing := sorted((beam for beam in beams if not beam.finished), key=lambda beam: beam.ids):
        found = [beam for beam in beams if beam.finished]
        all_logs = await generator.next_log_probabilities(prompt, [beam.ids for beam in growing], me)
        for beam, logs in zip(growing, all_logs, strict=True):
            count = min(search.beams, int(np.isfinite(logs).sum()))
            tokens: list[int] = np.argpartition(-logs, count - 1)[:count].tolist()
            if len(beam.ids) >= search.max_tokens:
                tokens = [int(logs.argmax())]
                if tokens[0] in stop_ids or tokens[0] in (word_starts or ()):
                    found.append(Beam(beam.ids, beam.log_probability, True))
                    continue
            for token in tokens:
                ids = beam.ids if token in stop_ids else (*beam.ids, token)
                score = beam.log_probability + float(logs[token])
                found.append(Beam(ids, score, token in stop_ids or len(ids) >= longest))
        distinct: dict[tuple[int, ...], Beam] = {}  # two stop ids give one text
        for beam in sorted(found, key=lambda beam: -beam.log_probability):
            distinct.setdefault(beam.ids, beam)
        beams = list(distinct.values())[: search.beams]
        yield beams
