"""Takes a run's loop from one yield to the next, and catches what it asks of the device."""

import asyncio
import copy
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from dataclasses import replace

from numpy.typing import ArrayLike

from chalklm.backends import Backend
from chalklm.backends.base import Arrays
from chalklm.errors import ChalkError
from chalklm.graph import Graph
from chalklm.ops import State, Tensor
from chalklm.ops.context import context, within
from chalklm.ops.lazy import settle
from chalklm.ops.stream import Call, Plan, Stream
from chalklm.ops.tracing import Traced
from chalklm.optimisers import Optimiser
from chalklm.training.exchanges import Exchanges
from chalklm.training.loop import Data, Figures, Given
from chalklm.training.pairs import Pairs
from chalklm.training.questions import Asking, Questions
from chalklm.training.reference import reference_of
from chalklm.training.state import RunState
from chalklm.training.step import Layout, Step, trace_as


class Stepper(Stream):
    """The loop begins again whenever the settings change, just as it does when a checkpoint is resumed."""

    def __init__(self, run: RunState, backend: Backend) -> None:
        super().__init__(backend, run.settings.seed)
        self.run = run
        self.latest: Step | None = None
        self._loop: Generator[Given] | None = None
        self._place: object = None  # all that the loop was begun with, and the step that it is at
        self._made: list[object] = []
        self._whole = 0  # of the unsent calls, those whose step has reached its yield
        self.replays: list[asyncio.Future[Arrays]] = []  # since the driver last took them

    def advancing(self, step: int, count: int, taken: list[Figures]) -> Generator[Asking]:
        """Adds each step's figures to `taken`, until there are `count` or the loop ends. Nothing is sent.

        It yields whatever the loop awaits, which must be answered before it goes on.
        """
        run, end = self.run, step + count
        if self._loop is None or self._place != (run.settings, run.skipped, step):
            self._loop, self._made = run.loop.steps(run.trained_model(), _data_for(run), run.settings, step), []
        loop, self._loop, place = self._loop, None, (run.settings, run.skipped, end)
        try:
            self.begin(step)
            while step < end:
                with within(training=True, stream=self):
                    while step < end and isinstance(given := next(loop, None), dict):
                        taken.append(_started(given))
                        self._whole, step = len(self.unsent), step + 1
                        self.begin(step)
                if given is None:
                    return
                if isinstance(given, Asking):
                    yield given
            self._loop, self._place = loop, place
        finally:
            del self.unsent[self._whole :]  # what a step that failed had asked for

    def advance(self, step: int, count: int, taken: list[Figures]) -> None:
        """For a loop that awaits nothing."""
        for _ in self.advancing(step, count, taken):
            raise ChalkError("This loop waits for the model's answers, so its step cannot be traced alone.")

    async def send(self) -> "list[asyncio.Future[Arrays]]":
        """The loop does this too, when it asks for a number."""
        self._whole = 0
        self.replays += (sent := await super().send())
        return sent

    def made(self, thing: object) -> None:
        self._made.append(thing)

    def differentiating(self) -> None:
        if context().recording is None:
            self._adopt()

    def _adopt(self) -> bool:
        """Gives the loop's States the numbers that they had when it last ran. Says whether any has changed."""
        run, named = self.run, dict[State, str]()
        for n, optimiser in enumerate(x for x in self._made if isinstance(x, Optimiser)):
            if f"steps/{n}" not in run.kept:  # the first release counted them on the host
                optimiser._steps.write(len(run.history.losses))
            named[optimiser._steps] = f"steps/{n}"
            for name, state in optimiser.state.items():
                named.setdefault(state, f"{n}/{name}" if name in named.values() else name)
                if run.history.losses and named[state] not in run.kept:
                    raise ChalkError(
                        "The saved optimiser does not fit this model and its settings. Start a new run instead."
                    )
        others = [x for x in self._made if isinstance(x, State) and x not in named]
        named |= {state: f"loop/{n}" for n, state in enumerate(others)}
        before = [state.variable for state in named]
        return before != [run.keep(name, state).variable for state, name in named.items()]

    def plan_call(self, trace: Callable[..., Traced]) -> tuple[Plan, Traced]:
        run, settings = self.run, self.run.settings
        automatic = run.layout.half if run.layout else self.backend.prefers_half
        layout = Layout(half=automatic if settings.precision == "auto" else settings.precision == "mixed")
        self._adopt()
        traced = trace_as(layout, trace, run.log_scale)
        if self._adopt():  # an optimiser has made its States on first use
            traced = trace_as(layout, trace, run.log_scale)
        if not traced.recording.backward:
            return self.plan_for(traced.graph), traced
        guarded = run.loop.guard(trace)
        step = self.plan_for(traced.graph, lambda _: Step(traced, guarded, run.log_scale, settings))
        assert isinstance(step, Step)
        self.latest, step.earlier = step, run.layout
        self._make_room(step)
        return step, traced

    def _make_room(self, step: Step) -> None:
        """A loop may go through many shapes, and each has working memory of its own."""
        others = [plan for plan in self.plans.values() if isinstance(plan, Step) and plan is not step]
        if 4 * sum(other.fit.memory for other in others if other.fit) > self.backend.memory_limit:
            for other in others:
                other.close()


def _started(figures: Figures) -> Figures:
    """Those that are still to be computed are on their way."""
    if any(isinstance(x, Tensor) and x.node.op != "result" for x in figures.values()):
        figures = {name: x.moved(x.node) if isinstance(x, Tensor) else x for name, x in figures.items()}
        settle([x for x in figures.values() if isinstance(x, Tensor)], None)
    return figures


def _data_for(run: RunState) -> Data:
    if not isinstance(corpus := run.need_corpus(), Exchanges):
        return run.batches()
    shared = corpus.rows, run.window, run.settings, reference_of(run)
    return Questions(*shared, run.trained_tokeniser(), run.loop.reward) if run.loop.reward else Pairs(*shared)


class _Found(BaseException):
    """Not an Exception, so that it passes through the loop's own handlers."""


class _Probe(Stepper):
    def add(self, plan: Plan, feeds: Mapping[str, ArrayLike]) -> Call:
        if isinstance(plan, Step):
            raise _Found
        return super().add(Plan(Graph(plan.graph.outputs)), feeds) if plan.graph.outputs else Call(self, plan, feeds)

    def differentiating(self) -> None:
        if context().recording is None:
            raise _Found


def next_step(run: RunState, backend: Backend, **changes: object) -> Step | None:
    """The step that the loop would take next, with these changes to the run. None if it is not under `jit`.

    It is traced and not taken, and the run is not changed.
    """
    twin = replace(run, **{"kept": dict(run.kept), "loop": copy.copy(run.loop)} | changes)  # type: ignore[arg-type]
    probe = _Probe(twin, backend)
    with suppress(_Found):
        probe.advance(len(run.history.losses), 1, [])
    return probe.latest
