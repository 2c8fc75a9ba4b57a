"""What is shown of a model while it trains: what it writes, and its score on a generated task."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from chalklm.commands.registry import event
from chalklm.commands.session import Session
from chalklm.data.tasks import Task, score
from chalklm.errors import ChalkError
from chalklm.graph import Array
from chalklm.inspection.answers import answers_of
from chalklm.inspection.samples import sample_of
from chalklm.training.exchanges import Exchanges
from chalklm.training.history import Sample
from chalklm.training.run import Run

SAMPLE_SHARE, SCORING_SHARE = 0.08, 0.1  # of the run's time. With no GPU samples get half, as drawing takes some too
MOST_SAMPLES = 64
SAMPLE_SECONDS = 1.5  # a slow device gives shorter samples
SHOWN_MISSES = 3


@event
@dataclass(frozen=True)
class Sampled:
    samples: list[Sample]  # the run's, thinned as it grows; the last is new


@event
@dataclass(frozen=True)
class Scored:
    step: int
    right: int
    total: int
    missed: list[str]  # a few questions, each with the answer that it should have had


class _Stopped(Exception):
    pass


class Watcher:
    """A task is scored only if the run is on the session's task."""

    def __init__(self, session: Session, run: Run, samples: bool) -> None:
        self.session, self.run, self.samples = session, run, samples
        task = session.dataset and session.dataset.task
        as_documents = run.loop.predicts or run.tokeniser.framing == "documents"  # which is how the score asks
        on_it = task and run.source and task.name == run.source.name and as_documents
        self.task = task if task and on_it and not run.tokeniser.unknown("".join(map("".join, task.unseen))) else None
        self._score_due = self._sample_due = 0.0
        if self.task and run.model.config.context < self.task.least_context:
            raise ChalkError(f"This task needs a context of {self.task.least_context} or more. Choose a larger one.")

    async def look(self, last: bool) -> None:
        """Does what is due."""
        if self.task and (last or time.monotonic() >= self._score_due):
            await self._score(self.task)
        if self.samples and not self.session.stopping and (last or time.monotonic() >= self._sample_due):
            await self._sample()

    async def _score(self, task: Task) -> None:
        step, began = self.run.step, 0.0

        async def logits(ids: list[int]) -> Array:
            nonlocal began
            if self.session.stopping:
                raise _Stopped
            rows = await self.run.generator.logits(ids)
            began = began or time.monotonic()  # the first pass also pays for compiling
            await asyncio.sleep(0)
            return rows

        with suppress(_Stopped):
            right, total, missed = await score(task.unseen, self.run.tokeniser, logits)
            self.session.emit(Scored(step, right, total, ["".join(example) for example in missed[:SHOWN_MISSES]]))
            self._score_due = began + (time.monotonic() - began) / SCORING_SHARE

    async def _sample(self) -> None:
        run, text, began, step = self.run, "", None, self.run.step
        async for piece in answers_of(run, run.corpus) if isinstance(run.corpus, Exchanges) else sample_of(run):
            text, began = text + piece, began or time.monotonic()  # the first piece also pays for compiling
            if self.session.stopping or time.monotonic() - began > SAMPLE_SECONDS:
                break
        if len(run.samples) >= MOST_SAMPLES:
            del run.samples[1::2]
        run.samples.append(Sample(step, text))
        self.session.emit(Sampled(run.samples))
        share = SAMPLE_SHARE / 2 if run.backend.software else SAMPLE_SHARE
        self._sample_due = time.monotonic() + max(time.monotonic() - began if began else 0, 0.03) / share
