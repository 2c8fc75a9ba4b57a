"""Keeps the device busy with a run's loop. It queues steps in bursts, and reads their figures as they finish."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chalklm.backends import Backend
from chalklm.backends.base import Arrays
from chalklm.errors import ChalkError
from chalklm.generation import Generator
from chalklm.ops import Tensor
from chalklm.ops.lazy import numbers_of
from chalklm.training.history import Progress, Score
from chalklm.training.loop import Figures
from chalklm.training.questions import Answer, Asking
from chalklm.training.state import RunState
from chalklm.training.step import Fit, Layout
from chalklm.training.stepping import Stepper
from chalklm.training.validation import Validator

BURST_SECONDS = 0.025  # the work that is queued at once, unless one step takes longer
REPORT_SECONDS = 0.2
MOST_OVERFLOWS = 24  # in a row, in mixed precision: enough to bring the loss scale down to 1


class DivergedError(ChalkError):
    """The loss or its gradient stopped being a number."""


@dataclass(frozen=True)
class _Burst:
    figures: list[Figures]  # of each step
    replays: "list[asyncio.Future[Arrays]]"
    validation: "asyncio.Future[Score] | None"


class Driver:
    """A run's plans on one back end. It holds nothing that would have to be saved."""

    def __init__(self, run: RunState, backend: Backend) -> None:
        self.run, self.backend = run, backend
        if not backend.restore_choices(run.kernels):
            run.layout = None
        self.stepper, self.validator = Stepper(run, backend), Validator(run, backend)
        self.turn = asyncio.Lock()
        self._bursts: deque[_Burst] = deque()
        self._measures = {"gradient_norm": 0.0, "learning_rate": 0.0}  # the latest that were numbers
        self._overflows = 0  # steps in a row that gave none
        self._generator: Generator | None = None  # for a loop that asks for answers,
        self._asked: Asking | None = None  # and the last that it asked

    @property
    def step(self) -> int:
        """Steps queued. The weights, when they are read, are those after this many."""
        return len(self.run.history.losses) + sum(len(burst.figures) for burst in self._bursts)

    @property
    def fit(self) -> Fit | None:
        return self.stepper.latest.fit if self.stepper.latest else None

    @property
    def rows(self) -> int:
        """Of a batch, that go through the model at once."""
        return max(self.run.settings.batch // (self.run.layout.micro_batches if self.run.layout else 1), 1)

    @property
    def answers(self) -> list[Answer]:
        """Those of the latest step, in reinforcement learning."""
        return self._asked.answers if self._asked else []

    def close(self) -> None:
        self.stepper.close()
        self.validator.close()
        if self._generator:
            self._generator.close()

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        async with self.turn:
            await self._collect()
            yield

    async def train(self, until: int | None, stopping: Callable[[], bool]) -> AsyncIterator[Progress]:
        """To step `until`, or to the end of the schedule, with a report a few times a second."""
        run, self._overflows = self.run, 0
        size, depth = 1, 0  # steps in a burst, and bursts left on the device while we wait
        reported_step, reported_at = self.step, -math.inf
        reported_seconds, before = run.seconds, time.perf_counter()

        def left() -> int:
            return (
                0
                if stopping() or self._diverged() or self._outgrew_f16()
                else min(until or run.settings.steps, run.settings.steps) - self.step
            )

        while left() > 0 or self.step > reported_step:  # a pause may have collected steps that are still to be told
            done = len(run.history.losses)
            async with self.turn:
                try:
                    if left() > 0 and await self._queue(min(size, left())):
                        before = time.perf_counter()  # compiling is no part of the run's time
                except ChalkError:
                    await self._collect()
                    raise
                await self._collect(depth if left() > 0 else 0)
                if self._outgrew_f16():
                    await self._go_on_in_f32()
            now, step = time.perf_counter(), len(run.history.losses)
            if step > done:
                fitting = max(BURST_SECONDS, self.backend.latency) * (step - done) / max(now - before, 1e-4)
                size, depth = int(np.clip(fitting, 1, min(4 * size, 256))), int(fitting > 0.25)
                run.seconds, before = run.seconds + now - before, now
            if self._diverged() and not self._bursts:
                raise DivergedError(f"The loss stopped being a number near step {step - self._overflows + 1:,}")
            if step > reported_step and (left() <= 0 or now - reported_at >= REPORT_SECONDS):
                yield self._progress(reported_step, run.seconds - reported_seconds)
                reported_step, reported_at, reported_seconds = step, now, run.seconds

    async def _queue(self, count: int) -> bool:
        """Says whether the step had to be compiled."""
        run, start, taken, fit = self.run, self.step, list[Figures](), self.fit
        every = run.settings.validation_interval
        count = (
            1 if run.layout and run.layout.micro_batches > 1 else min(count, every - start % every if every else count)
        )
        try:
            with closing(self.stepper.advancing(start, count, taken)) as askings:
                for asking in askings:
                    await self._answer(asking)
        finally:
            await self.stepper.send()
            self._bursts.append(burst := _Burst(taken, self.stepper.replays, None))
            self.stepper.replays = []
        if len(taken) < count:  # the loop has chosen to end
            run.settings = replace(run.settings, steps=self.step)
        if self.fit is not fit and self.fit is not None:
            run.layout, run.kernels = self.fit.layout, self.backend.choices()
        if self.step not in dict(run.history.validation[-1:]):
            self._bursts[-1] = replace(burst, validation=await self.validator.queue_if_due(self.step, self.rows))
        return fit is None and self.fit is not None

    async def _answer(self, asking: Asking) -> None:
        """With the weights that the steps so far have left."""
        await self.stepper.send()
        run, tokeniser = self.run, self.run.trained_tokeniser()
        self._generator = self._generator or Generator(
            run.trained_model(), self.backend, tokeniser.allowed(), run.loop.probabilities
        )
        asking.drawn = await self._generator.generate_batch(
            asking.prompts, asking.sampling, tokeniser.stop_ids(), asking.seeds, keep_stop=True, room=run.window
        )
        self._asked = asking

    async def _collect(self, leave: int = 0) -> None:
        """Writes the figures of all bursts but the last `leave` into the history. Cancelling this loses none."""
        history = self.run.history
        while len(self._bursts) > leave:
            burst = self._bursts[0]
            awaited: list[asyncio.Future[Any]] = [*burst.replays, *([burst.validation] if burst.validation else [])]
            if pending := [each for each in awaited if not each.done()]:
                await asyncio.wait(pending)
            self._bursts.popleft()
            steps = [results for replay in burst.replays if "gradient_norm" in (results := replay.result())]
            for figures in burst.figures:
                history.add(
                    {name: numbers_of(x.node).item() if isinstance(x, Tensor) else x for name, x in figures.items()}
                )
            norms = [norm for step in steps for norm in step["gradient_norm"].tolist()]
            for norm in norms or history.losses[len(history.losses) - len(burst.figures) :]:
                self._overflows = 0 if math.isfinite(norm) else self._overflows + 1
            for name in self._measures.keys() & (steps[-1].keys() if steps else ()):
                if math.isfinite(latest := steps[-1][name][-1].item()):
                    self._measures[name] = latest
            if burst.validation is not None:
                history.add_score(len(history.losses), await burst.validation)

    def _diverged(self) -> bool:
        return self._overflows > (MOST_OVERFLOWS if self.run.layout and self.run.layout.half else 0)

    def _outgrew_f16(self) -> bool:
        """A smaller loss scale cannot mend an overflow in the forward pass, which pretrained models come close to."""
        layout, losses = self.run.layout, self.run.history.losses
        chosen_for_speed = layout is not None and layout.half and self.run.settings.precision == "auto"
        return chosen_for_speed and self._overflows > 0 and not math.isfinite(losses[-1])

    async def _go_on_in_f32(self) -> None:
        await self._collect()
        self.stepper.close()
        self.run.layout, self.stepper, self._overflows = Layout(half=False), Stepper(self.run, self.backend), 0

    def _progress(self, since: int, seconds: float) -> Progress:
        run, history = self.run, self.run.history
        step, score, loss = len(history.losses), history.latest_score(), history.loss
        rows = run.settings.batch * {"dpo": 2, "reinforce": run.settings.group}.get(run.loop.file, 1)
        history.clock.append((step, round(run.seconds, 3)))
        return Progress(
            step=step,
            loss=math.log(run.model.config.vocab_size) if loss is None else loss,
            validation_loss=score.loss if score else None,
            seconds=run.seconds,
            tokens_per_second=(step - since) * rows * run.window / max(seconds, 1e-6),
            perplexity=score.perplexity if score else None,
            accuracy=score.accuracy if score else None,
            bits_per_byte=score.bits_per_byte if score else None,
            memory=self.fit.memory if self.fit else 0,
            figures={name: curve[-1][1] for name, curve in history.figures.items() if curve},
            **(self._measures if self.stepper.latest else dict.fromkeys(self._measures, math.nan)),
        )
