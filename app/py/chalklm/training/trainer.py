"""The training loop. It queues steps ahead of the device, and reads their losses as they finish."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from chalklm.backends import Backend, Program, TooLargeError
from chalklm.backends.base import Arrays
from chalklm.data import Corpus
from chalklm.errors import ChalkError
from chalklm.graph import Array
from chalklm.models import LanguageModel
from chalklm.ops import State
from chalklm.optimisers import AdamW, Muon, Optimiser
from chalklm.training.batches import Batches, scoring_windows
from chalklm.training.fitting import Fit, fits
from chalklm.training.history import History, Progress
from chalklm.training.settings import TrainSettings
from chalklm.training.step import FIRST_LEVEL, Step, scoring_graph

BURST_SECONDS = 0.025  # the work that is queued at once, unless one step takes longer
REPORT_SECONDS = 0.2
MOST_OVERFLOWS = 24  # in a row, in mixed precision: enough to bring the loss scale down to 1


class DivergedError(ChalkError):
    """The loss or its gradient stopped being a number."""


@dataclass(frozen=True)
class TrainerState:
    arrays: dict[str, Array]
    record: dict[str, Any]  # JSON


@dataclass(frozen=True)
class _Burst:
    end: int  # the step that it reaches
    measures: Awaitable[Arrays]
    validation: Awaitable[float] | None


def make_optimiser(model: LanguageModel, settings: TrainSettings) -> Optimiser:
    parameters = model.parameters()
    betas = settings.beta1, settings.beta2
    factors = {"embedding": settings.embedding_factor, "head": settings.head_factor, "hidden": settings.other_factor}
    if settings.optimiser == "adamw":
        return AdamW(parameters, betas, settings.weight_decay, factors)
    rest = AdamW({name: p for name, p in parameters.items() if not Muon.suits(p)}, betas, 0.0, factors)
    return Muon(parameters, rest, settings.momentum, settings.weight_decay)


class Trainer:
    """The rate, its schedule and `steps` are data: `settings` may be replaced in mid-run to change them."""

    def __init__(
        self,
        model: LanguageModel,
        corpus: Corpus,
        settings: TrainSettings,
        backend: Backend,
        optimiser: Optimiser | None = None,
    ) -> None:
        self.model, self.corpus, self.settings, self.backend = model, corpus, settings, backend
        self.optimiser = optimiser or make_optimiser(model, settings)
        self.batches = Batches(corpus.train, model.config.context, settings.seed)
        self.history = History()
        self.step = 0  # steps queued; the weights, when read, are those after this many
        self.position = 0  # windows drawn
        self.seconds = 0.0
        self.fit: Fit | None = None
        self._level = State(())
        self._level.write(FIRST_LEVEL)
        self._programs: list[Program] = []
        self._scorer: Program | None = None
        self._queue: deque[_Burst] = deque()
        self._turn = asyncio.Lock()
        self._stopping = False
        self._norm = 0.0
        self._overflows = 0

    def _fits(self) -> Iterator[Fit]:
        settings, masked = self.settings, self.corpus.train.mask is not None
        step = Step(
            self.model, self.optimiser, self._level, settings.batch, masked, settings.clip, settings.label_smoothing
        )
        return fits(step, settings, self.backend)

    def estimate(self) -> Fit:
        """How the run would be laid out and the memory that it would take, before anything is allocated."""
        return self.fit or next(self._fits())

    async def prepare(self) -> Fit:
        """Trace and compile the step, if that has not been done."""
        candidates = self._fits()
        while self.fit is None:
            fit = next(candidates)
            try:
                for graph in fit.graphs:
                    self._programs.append(await self.backend.compile(graph, fit.layout.half))
                self.fit = fit
            except TooLargeError:
                self.close()
        return self.fit

    def close(self) -> None:
        """Give back the working memory. The run can still go on, also after `backend` has been changed."""
        for program in filter(None, [*self._programs, self._scorer]):
            program.close()
        self._programs, self._scorer, self.fit = [], None, None

    def stop(self) -> None:
        """Queue no more steps: `run` ends with those that the device already has."""
        self._stopping = True

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Hold the run still, so that another task can read weights and state that belong together."""
        async with self._turn:
            await self._collect(0)
            yield

    async def run(self, until: int | None = None) -> AsyncIterator[Progress]:
        """Train to step `until`, or to the end of the schedule, with a report a few times a second."""
        self._stopping, self._overflows = False, 0
        await self.prepare()
        size, depth = 1, 0  # steps in a burst, and bursts left on the device while we wait
        reported_step, reported_at = self.step, -math.inf
        reported_seconds, before = self.seconds, time.perf_counter()
        running = self.step < (until or self.settings.steps)
        while running:
            end, done = until or self.settings.steps, len(self.history.losses)
            async with self._turn:
                if not self._stopping and self.step < end:
                    await self._queue_burst(min(size, end - self.step))
                running = self.step < end and not self._stopping and not self._diverged()
                await self._collect(depth if running else 0)
            now, step = time.perf_counter(), len(self.history.losses)
            if step > done:
                fitting = max(BURST_SECONDS, self.backend.latency) * (step - done) / max(now - before, 1e-4)
                size, depth = int(np.clip(fitting, 1, min(4 * size, 256))), int(fitting > 0.25)
                self.seconds, before = self.seconds + now - before, now
            if self._diverged() and not self._queue:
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
        every = max(settings.steps // 20, 10) if settings.validate_every is None else settings.validate_every
        count = 1 if fit.layout.parts > 1 else min(count, every - self.step % every if every else count)
        parts, update = self.feeds(count)
        if fit.layout.parts > 1:
            self._programs[0].run(parts, fit.layout.parts)
        measures = self._programs[-1].run(parts | update, count)
        self.step, self.position = self.step + count, self.position + count * settings.batch
        validation, last = None, self.step == settings.steps
        if every and len(self.corpus.validation.tokens) > 1 and (last or self.step % every == 0):
            # A scored batch costs a third of a trained one, so validation takes about a twentieth of the time.
            validation = await self._queue_validation(max((settings.steps if last else every) // 8, 2))
        self._queue.append(_Burst(self.step, measures, validation))

    async def _collect(self, leave: int) -> None:
        while len(self._queue) > leave:
            burst = self._queue.popleft()
            for loss, norm in (await burst.measures)["measures"].tolist():
                self.history.losses.append(loss)
                if math.isfinite(loss + norm):
                    self._norm, self._overflows = norm, 0
                else:
                    self._overflows += 1
            if burst.validation is not None and math.isfinite(loss := await burst.validation):
                self.history.validation.append((burst.end, loss))

    def _diverged(self) -> str:
        half = self.fit is not None and self.fit.layout.half
        if self._overflows <= (MOST_OVERFLOWS if half else 0):
            return ""
        return (
            f"The loss stopped being a number near step {len(self.history.losses) - self._overflows + 1}, so training "
            f"stopped and the last good weights were kept. Try a lower learning rate{' or f32 precision' * half}."
        )

    def _progress(self, since: int, seconds: float) -> Progress:
        history, settings = self.history, self.settings
        step = len(history.losses)
        losses = [loss for loss in history.losses[max(since, step - 100) :] if math.isfinite(loss)]
        history.clock.append((step, round(self.seconds, 3)))
        return Progress(
            step=step,
            loss=sum(losses) / len(losses) if losses else math.log(self.model.config.vocab_size),
            validation_loss=history.validation[-1][1] if history.validation else None,
            seconds=self.seconds,
            rate=float(settings.rates(np.array(step - 1))),
            gradient_norm=self._norm,
            tokens_per_second=(step - since) * settings.batch * self.model.config.context / max(seconds, 1e-6),
        )

    async def _queue_validation(self, most_batches: int | None) -> Awaitable[float]:
        parts = (await self.prepare()).layout.parts
        rows = self.settings.batch // parts
        self._scorer = self._scorer or await self.backend.compile(scoring_graph(self.model, rows))
        most = None if most_batches is None else most_batches * parts
        tokens, counts = scoring_windows(self.corpus.validation, self.model.config.context, rows, most)
        results = self._scorer.run({"tokens": tokens, "counts": counts}, len(tokens))

        async def mean() -> float:
            return float((await results)["total"].sum(dtype=np.float64) / max(counts.sum(), 1))

        return asyncio.ensure_future(mean())

    async def validate(self, most_batches: int | None = None) -> float:
        """The mean loss over the held-out text, or over an even spread of so many batches of it."""
        if len(self.corpus.validation.tokens) < 2:
            raise ChalkError("There is too little text to hold any out for validation. Add more text.")
        return await (await self._queue_validation(most_batches))

    async def save_state(self) -> TrainerState:
        """With the model's weights, all that the run needs to go on as if it had never stopped."""
        await self._collect(0)
        record = {
            "step": self.step,
            "position": self.position,
            "seconds": self.seconds,
            "loss_scale_level": float(await self._level.read()),
            "layout": self.fit and asdict(self.fit.layout),
            "kernels": self.backend.choices(),
            "history": self.history.to_json(),
        }
        return TrainerState({name: await state.read() for name, state in self.optimiser.state.items()}, record)

    def load_state(self, state: TrainerState) -> None:
        record, ours = state.record, self.optimiser.state
        if {name: array.shape for name, array in state.arrays.items()} != {name: s.shape for name, s in ours.items()}:
            raise ChalkError("The saved optimiser does not fit this model and its settings. Start a new run instead.")
        try:
            history = History.from_json(record["history"])
            step, position, seconds = int(record["step"]), int(record["position"]), float(record["seconds"])
            if step != len(history.losses) or position < 0:
                raise ValueError(step)
            self._level.write(float(record["loss_scale_level"]))
            if self.backend.restore_choices(record["kernels"]) and (layout := record["layout"]):
                precision: Any = "mixed" if layout["half"] else "f32"
                if self.settings.precision == "auto":
                    self.settings = replace(self.settings, precision=precision)
        except (KeyError, TypeError, ValueError, OverflowError, AttributeError):
            raise ChalkError("The record of this training run is damaged. Start a new run instead.") from None
        self.history, self.step, self.position, self.seconds = history, step, position, seconds
        for name, array in state.arrays.items():
            ours[name].write(array)
