"""The plans that a run holds on its device: the step, validation, and the keeping of the best weights."""

import asyncio
import itertools
from collections.abc import Awaitable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from chalklm.backends import Backend, Program, TooLargeError
from chalklm.data import Corpus, Split
from chalklm.graph import Array
from chalklm.models import LanguageModel
from chalklm.ops import State
from chalklm.optimisers import Optimiser
from chalklm.training.best import Best
from chalklm.training.fitting import Fit, beside, fits
from chalklm.training.history import Score
from chalklm.training.settings import TrainSettings
from chalklm.training.statistics import Statistics, measure, statistics_graph
from chalklm.training.step import FIRST_LEVEL, Layout, Step
from chalklm.training.trainable import make_optimiser
from chalklm.training.validation import Validator, scoring_graph


class Plans:
    """All of them are traced with the adapter that was attached when the run was made."""

    def __init__(
        self, model: LanguageModel, corpus: Corpus, optimiser: Optimiser, window: int, byte_lengths: Array | None
    ) -> None:
        self.model, self.optimiser, self.window = model, optimiser, window
        self.adapter, self.masked = model.adapters.active, corpus.train.mask is not None
        self.level = State(())  # of the loss scale
        self.level.write(FIRST_LEVEL)
        self.validator = Validator(corpus.validation, window, byte_lengths)
        self.best: Best | None = None
        self.fit: Fit | None = None
        self.earlier: Layout | None = None  # of the run that this one resumes; another would round differently
        self.programs: list[Program] = []
        self._compiling = asyncio.Lock()

    def step(self, settings: TrainSettings, batch: int) -> Step:
        return Step(
            self.model,
            self.optimiser,
            self.level,
            batch,
            self.masked,
            settings.clip,
            settings.label_smoothing,
            self.window,
            settings.orthogonal,
        )

    def fits(self, settings: TrainSettings, backend: Backend) -> Iterator[Fit]:
        step = self.step(settings, settings.batch)
        candidates = itertools.chain(self._earlier_fits(step, settings, backend), fits(step, settings, backend))
        while True:
            with self.model.adapters.using(self.adapter):
                fit = next(candidates)
            yield fit

    def _earlier_fits(self, step: Step, settings: TrainSettings, backend: Backend) -> Iterator[Fit]:
        if (layout := self.earlier) is not None and settings.batch % layout.parts == 0:
            same = replace(
                settings,
                precision=("mixed" if layout.half else "f32") if settings.precision == "auto" else settings.precision,
                recompute=layout.recompute if settings.recompute is None else settings.recompute,
                accumulate=settings.accumulate or layout.parts,
            )
            with suppress(TooLargeError):
                yield from fits(step, same, backend)

    async def prepare(self, settings: TrainSettings, backend: Backend) -> Fit:
        candidates = self.fits(settings, backend)
        async with self._compiling:
            while self.fit is None:
                self.close()  # whatever an attempt that failed has left
                fit = next(candidates)
                with suppress(TooLargeError):
                    for graph in fit.graphs:
                        self.programs.append(await backend.compile(graph, fit.layout.half))
                    self.fit = fit
            return self.fit

    def close(self) -> None:
        for program in self.programs:
            program.close()
        self.validator.close()
        if self.best is not None:
            self.best.close()
        self.programs, self.fit = [], None

    async def queue_score(self, settings: TrainSettings, backend: Backend, windows: int | None) -> Awaitable[Score]:
        if self.validator.program is None:
            rows = settings.batch // (await self.prepare(settings, backend)).layout.parts
            with self.model.adapters.using(self.adapter):
                graph = scoring_graph(self.model, rows, self.window, self.validator.total)
            await self.validator.prepare(backend, graph)
        return self.validator.queue(windows)

    async def queue_validation(self, settings: TrainSettings, backend: Backend, step: int) -> Awaitable[Score] | None:
        """If one is due after this step."""
        every, last = settings.validation_interval, step == settings.steps
        if not (every and self.validator.possible and (last or step % every == 0)):
            return None
        # A scored batch costs a third of a trained one, so validation takes about a twentieth of the time.
        windows = max((settings.steps if last and not settings.keep_best else every) // 8, 2) * settings.batch
        if not settings.keep_best:
            return await self.queue_score(settings, backend, windows)
        best = self.best = self.best or Best(self.optimiser.parameters, windows)
        await best.prepare(backend, self.validator.total)
        score = await self.queue_score(settings, backend, best.windows)
        best.consider(step)
        return score

    async def statistics(self, backend: Backend, fit: Fit, tokens: Array, mask: Array | None) -> Statistics:
        """On as many of these windows as there is memory for."""
        weights = self.optimiser.parameters
        with self.model.adapters.using(self.adapter):
            graph, rows = beside(fit, backend, len(tokens), partial(statistics_graph, self.model, weights, self.window))
        return await measure(backend, graph, weights, tokens[:rows], None if mask is None else mask[:rows])


def estimate_run(model: LanguageModel, settings: TrainSettings, backend: Backend, masked: bool = False) -> Fit:
    """As `Trainer.estimate`, before there is a corpus. `masked` is for conversations."""
    nothing = Split(np.zeros(0, np.uint16), np.zeros(0, bool) if masked else None)
    plans = Plans(
        model, Corpus(nothing, nothing), make_optimiser(model, settings), settings.window_for(model.config), None
    )
    return next(plans.fits(settings, backend))
