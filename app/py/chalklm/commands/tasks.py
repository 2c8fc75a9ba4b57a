"""Scores a model on a generated task while it trains."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from chalklm.commands.held import Held
from chalklm.commands.registry import event
from chalklm.commands.session import Session
from chalklm.data.tasks import score
from chalklm.errors import ChalkError
from chalklm.graph import Array
from chalklm.training import Trainer

SCORING_SHARE = 0.1  # of the run's time
SHOWN_MISSES = 3


@event
@dataclass(frozen=True)
class Scored:
    step: int
    right: int
    total: int
    missed: list[str]  # a few questions, each with the answer that it should have had


class _Stopped(Exception):
    pass


class Scorer:
    """Does nothing unless the run is on the session's task."""

    def __init__(self, session: Session, held: Held, trainer: Trainer) -> None:
        self.session, self.held, self.trainer = session, held, trainer
        task = session.dataset.task if session.dataset else None
        scored = task and task.name == held.source and not held.tokeniser.unknown("".join(map("".join, task.unseen)))
        self.task = task if scored else None
        self._due = 0.0
        if self.task and held.model.config.context < self.task.least_context:
            raise ChalkError(f"This task needs a context of {self.task.least_context} or more. Choose a larger one.")

    async def score_if_due(self, last: bool, stopping: Callable[[], bool]) -> None:
        if self.task is None or (time.monotonic() < self._due and not last):
            return
        generator, step, began = self.held.generator(self.trainer.backend), self.trainer.step, 0.0

        async def logits(ids: list[int]) -> Array:
            nonlocal began
            if stopping():
                raise _Stopped
            rows = await generator.logits(ids)
            began = began or time.monotonic()  # the first pass also pays for compiling
            await asyncio.sleep(0)
            return rows

        with suppress(_Stopped):
            right, total, missed = await score(self.task.unseen, self.held.tokeniser, logits)
            self.session.emit(Scored(step, right, total, ["".join(example) for example in missed[:SHOWN_MISSES]]))
            self._due = began + (time.monotonic() - began) / SCORING_SHARE
