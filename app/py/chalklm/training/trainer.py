"""The training loop. It queues steps ahead of the device, and reads their losses as they finish."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import numpy as np

from chalklm.backends import Backend
from chalklm.data import Corpus
from chalklm.errors import ChalkError
from chalklm.graph import Array
from chalklm.models import LanguageModel
from chalklm.optimisers import Optimiser
from chalklm.training.batches import Batches
from chalklm.training.bursts import Burst, Bursts
from chalklm.training.fitting import Fit
from chalklm.training.history import History, Progress, Score
from chalklm.training.plans import Plans
from chalklm.training.settings import TrainSettings
from chalklm.training.state import TrainerState, capture, restore
from chalklm.training.statistics import Statistics
from chalklm.training.trainable import make_optimiser

BURST_SECONDS = 0.025  # the work that is queued at once, unless one step takes longer
REPORT_SECONDS = 0.2
MOST_OVERFLOWS = 24  # in a row, in mixed precision: enough to bring the loss scale down to 1


class DivergedError(ChalkError):
    """The loss or its gradient stopped being a number."""


class Trainer:
    """The rate, its schedule and `steps` are data: `settings` may be replaced in mid-run to change them.

    If an adapter is attached to the model, the run trains that alone. `byte_lengths` are for bits per byte.
    """

    def __init__(
        self,
        model: LanguageModel,
        corpus: Corpus,
        settings: TrainSettings,
        backend: Backend,
        optimiser: Optimiser | None = None,
        *,
        byte_lengths: Array | None = None,
    ) -> None:
        self.model, self.corpus, self.settings, self.backend = model, corpus, settings, backend
        self.optimiser = optimiser or make_optimiser(model, settings)
        self.window = settings.window_for(model.config)
        self.batches = Batches(corpus.train, self.window, settings.seed)
        self.plans = Plans(model, corpus, self.optimiser, self.window, byte_lengths)
        self.history = History()
        self.step = 0  # steps queued; the weights, when read, are those after this many
        self.position = 0  # windows drawn
        self.seconds = 0.0
        self._bursts = Bursts()
        self._turn = asyncio.Lock()
        self._stopping = False

    @property
    def fit(self) -> Fit | None:
        return self.plans.fit

    def estimate(self) -> Fit:
        """How the run would be laid out and the memory that it would take, before anything is allocated."""
        return self.fit or next(self.plans.fits(self.settings, self.backend))

    async def prepare(self) -> Fit:
        """Trace and compile the step, if that has not been done."""
        return await self.plans.prepare(self.settings, self.backend)

    def close(self) -> None:
        """Give back the working memory. The run can still go on, also after `backend` has been changed."""
        self.plans.close()

    def set_rate(self, rate: float) -> None:
        """Give the schedule a new peak, from the next step that is queued."""
        self.settings = replace(self.settings, rate=rate)

    def stop(self) -> None:
        """Queue no more steps: `run` ends with those that the device already has."""
        self._stopping = True

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Hold the run still, so that another task can read weights and state that belong together."""
        async with self._turn:
            await self._bursts.arrive()
            await self._bursts.collect(self.history)
            yield

    async def run(self, until: int | None = None) -> AsyncIterator[Progress]:
        """Train to step `until`, or to the end of the schedule, with a report a few times a second."""
        self._stopping, self._bursts.overflows = False, 0
        await self.prepare()
        size, depth = 1, 0  # steps in a burst, and bursts left on the device while we wait
        reported_step, reported_at = self.step, -math.inf
        reported_seconds, before = self.seconds, time.perf_counter()
        running = self.step < (self.settings.steps if until is None else until)
        while running:
            end, done = self.settings.steps if until is None else until, len(self.history.losses)
            async with self._turn:
                if not self._stopping and self.step < end:
                    await self._queue_burst(min(size, end - self.step))
                running = self.step < end and not self._stopping and not self._diverged()
                await self._bursts.collect(self.history, depth if running else 0)
            now, step = time.perf_counter(), len(self.history.losses)
            if step > done:
                fitting = max(BURST_SECONDS, self.backend.latency) * (step - done) / max(now - before, 1e-4)
                size, depth = int(np.clip(fitting, 1, min(4 * size, 256))), int(fitting > 0.25)
                self.seconds, before = self.seconds + now - before, now
            if self._diverged() and not self._bursts.waiting:
                raise DivergedError(self._diverged())
            if step > reported_step and (not running or now - reported_at >= REPORT_SECONDS):
                yield self._progress(reported_step, self.seconds - reported_seconds)
                reported_step, reported_at, reported_seconds = step, now, self.seconds

    def feeds(self, count: int) -> tuple[dict[str, Array], dict[str, Array]]:
        """For the next `count` steps: what each part of a batch is fed, and what each update is fed."""
        assert self.fit is not None
        settings, runs = self.settings, count * self.fit.layout.parts
        tokens, mask = self.batches.take(self.position, count * settings.batch)
        counter = self.step * self.fit.layout.parts + np.arange(runs)
        parts = {
            "tokens": tokens.reshape(runs, -1, tokens.shape[-1]),
            "key": np.stack([np.full(runs, settings.seed), counter], 1) % 2**24,
        }
        if mask is not None:
            counted = mask.reshape(count, -1)
            parts["shares"] = (counted / counted.sum(1, keepdims=True).clip(min=1)).reshape(runs, -1, mask.shape[-1])
        steps, zeros = self.step + np.arange(count), np.zeros(count)
        return parts, {"controls": np.stack([settings.rates(steps), steps + 1, zeros, zeros], 1)}

    async def _queue_burst(self, count: int) -> None:
        fit, settings = await self.prepare(), self.settings
        every, programs = settings.validation_interval, self.plans.programs
        count = 1 if fit.layout.parts > 1 else min(count, every - self.step % every if every else count)
        parts, update = self.feeds(count)
        if fit.layout.parts > 1:
            programs[0].run(parts, fit.layout.parts)
        measures = programs[-1].run(parts | update | {"key": parts["key"][:count]}, count)
        self.step, self.position = self.step + count, self.position + count * settings.batch
        validation = await self.plans.queue_validation(settings, self.backend, self.step)
        self._bursts.waiting.append(Burst(self.step, measures, validation))

    def _diverged(self) -> str:
        half = self.fit is not None and self.fit.layout.half
        if (overflows := self._bursts.overflows) <= (MOST_OVERFLOWS if half else 0):
            return ""
        return (
            f"The loss stopped being a number near step {len(self.history.losses) - overflows + 1}, so training "
            f"stopped and the last good weights were kept. Try a lower learning rate{' or f32 precision' * half}."
        )

    def _progress(self, since: int, seconds: float) -> Progress:
        history, settings = self.history, self.settings
        step = len(history.losses)
        losses = [loss for loss in history.losses[max(since, step - 100) :] if math.isfinite(loss)]
        history.clock.append((step, round(self.seconds, 3)))
        score = history.latest_score()
        return Progress(
            step=step,
            loss=sum(losses) / len(losses) if losses else math.log(self.model.config.vocab_size),
            validation_loss=score.loss if score else None,
            seconds=self.seconds,
            rate=float(settings.rates(np.array(step - 1))),
            gradient_norm=self._bursts.gradient_norm,
            tokens_per_second=(step - since) * settings.batch * self.window / max(seconds, 1e-6),
            perplexity=score.perplexity if score else None,
            accuracy=score.accuracy if score else None,
            bits_per_byte=score.bits_per_byte if score else None,
            memory=self.fit.memory if self.fit else 0,
        )

    async def score(self, most_batches: int | None = None) -> Score:
        """On the held-out text, or on an even spread of so many batches of it."""
        if not self.plans.validator.possible:
            raise ChalkError("There is too little text to hold any out for validation. Add more text.")
        windows = most_batches and most_batches * self.settings.batch
        async with self._turn:
            score = await self.plans.queue_score(self.settings, self.backend, windows)
        return await score

    async def validate(self, most_batches: int | None = None) -> float:
        """The loss of `score`."""
        return (await self.score(most_batches)).loss

    async def statistics(self) -> Statistics:
        """Another task may ask at any time. The run is not changed by it."""
        async with self._turn:
            batch = self.batches.take(self.position, self.settings.batch)
            return await self.plans.statistics(self.backend, await self.prepare(), *batch)

    async def use_best(self) -> int:
        """Go back to the weights that `keep_best` kept, and give their step. The history stays as it is."""
        async with self.paused():
            if self.plans.best is None or not (step := await self.plans.best.restore()):
                raise ChalkError("No best weights have been kept. Train with keep_best, and text enough to validate.")
            return step

    async def save_state(self) -> TrainerState:
        """With the model's weights, all that the run needs to go on as if it had never stopped."""
        await self._bursts.collect(self.history)
        return await capture(self)

    def load_state(self, state: TrainerState) -> None:
        restore(self, state)
