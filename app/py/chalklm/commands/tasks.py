"""Scores a model on a generated task while it trains."""

import time
from dataclasses import dataclass

from chalklm.commands.held import Held
from chalklm.commands.registry import event
from chalklm.commands.session import Session
from chalklm.data.tasks import score
from chalklm.errors import ChalkError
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


class Scorer:
    """Does nothing unless the run is on the session's task."""

    def __init__(self, session: Session, held: Held, trainer: Trainer) -> None:
        self.session, self.held, self.trainer = session, held, trainer
        task = session.dataset.task if session.dataset else None
        self.task = task if task and task.name == held.source else None
        self._due = 0.0
        if self.task and held.model.config.context < self.task.least_context:
            raise ChalkError(f"This task needs a context of {self.task.least_context} or more. Choose a larger one.")

    async def score_if_due(self, last: bool) -> None:
        began, step = time.monotonic(), self.trainer.step
        if self.task is None or (began < self._due and not last):
            return
        generator = self.held.generator(self.trainer.backend)
        right, total, missed = await score(self.task.unseen, self.held.tokeniser, generator.logits)
        self.session.emit(Scored(step, right, total, ["".join(example) for example in missed[:SHOWN_MISSES]]))
        self._due = began + (time.monotonic() - began) / SCORING_SHARE
