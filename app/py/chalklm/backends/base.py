"""What every back end offers."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from chalklm.errors import ChalkError
from chalklm.graph import Array, Graph, Held, Variable

Arrays = Mapping[str, Array]
_T = TypeVar("_T")


class BackendError(ChalkError):
    """The device is missing, or refused or failed a job."""


class TooLargeError(BackendError):
    """A plan needs more than the device has."""


class DeviceLostError(BackendError):
    """The device is gone, and what it held with it."""


class CannotWaitError(BackendError):
    """Numbers were wanted at once, in a browser that has no JSPI."""

    def __init__(self) -> None:
        super().__init__(
            "This browser cannot wait here for numbers from the device. "
            "In a loop, yield them as a figure, as in: yield {'loss': loss, 'size': x.max()}."
        )


def explain(kind: str, detail: str) -> BackendError:
    """The error to show for a failure of this kind: "memory", "lost" or any other."""
    if kind == "memory":
        return TooLargeError("The GPU ran out of memory. Choose a smaller model or batch, or close other tabs.")
    detail = " ".join(detail.split())[:300]
    if kind == "lost":
        return DeviceLostError(f"The GPU was lost ({detail}). Reload the page to go on from the last save.")
    return BackendError(
        f"The GPU refused a shader or a command ({detail}). The model is unharmed; try another back end."
    )


def in_background(work: Coroutine[Any, Any, _T]) -> Awaitable[_T]:
    """Start it now. Nobody need wait for it, and if nobody does, its failure passes in silence."""
    task = asyncio.ensure_future(work)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task


async def widen(variables: Iterable[Variable]) -> None:
    """Only f32 can be updated."""
    for variable in variables:
        if variable.storage != "f32":
            variable.write(await variable.read())


class Program(ABC):
    """A graph made ready to replay."""

    def __init__(self, graph: Graph) -> None:
        self._variables, self._updated = graph.variables, list(graph.updates)
        self._repackings = [variable.repackings for variable in graph.variables]

    @property
    def outdated(self) -> bool:
        """Whether a variable has changed its storage, so that the graph must be compiled again."""
        return self._repackings != [variable.repackings for variable in self._variables]

    def starting(self) -> None:
        """Every run begins with this."""
        if self.outdated:
            raise BackendError("The weights changed their number of bits while this was running. Start it again.")
        for variable in self._updated:
            variable.changes += 1

    @abstractmethod
    def run(self, feeds: Arrays | None = None, times: int = 1) -> Awaitable[Arrays]:
        """Queue `times` runs now. Feeds and results have a first axis of that length.

        Awaiting the results holds up no work that was queued later.
        """

    def run_now(self, feeds: Arrays | None = None, times: int = 1) -> Arrays:
        """As `run`, on a back end that answers at once."""
        raise CannotWaitError

    @abstractmethod
    def close(self) -> None:
        """Give back the working memory. Variables stay."""

    async def once(self, **feeds: Array) -> dict[str, Array]:
        """One run, with no extra axis on feeds or results."""
        results = await self.run({name: values[None] for name, values in feeds.items()})
        return {name: values[0] for name, values in results.items()}

    async def profile(self, feeds: Arrays) -> list[dict[str, Any]]:
        """Run once, and give each kernel's `name`, `seconds`, `flops` and `bytes`."""
        raise BackendError("This back end cannot time its kernels. Choose WebGPU to see a profile.")


class Backend(ABC):
    name: str  # "webgpu", "webgl", "wasm" or "numpy"
    description: str  # for people: the API and the adapter
    software = False  # whether the processor does the work, even if it stands in for a GPU
    answers_at_once = False  # whether `read_now` and its programs' `run_now` work
    prefers_half = False  # whether mixed precision is faster here
    latency = 0.0  # seconds that a read-back takes on an idle device
    memory_limit = 2**30  # bytes that a run may plan to use

    @abstractmethod
    async def build(self, graph: Graph, half: bool) -> Program:
        """Make the program for a graph whose variables are all here."""

    @abstractmethod
    def memory(self, graphs: Sequence[Graph], half: bool = False) -> int:
        """The bytes that these graphs and their variables would take. Nothing is allocated."""

    @abstractmethod
    def adopt(self, variable: Variable) -> None:
        """Make room for a variable, filled with zeros. The room is freed with the variable."""

    @abstractmethod
    def release(self, variable: Variable) -> None: ...

    @abstractmethod
    def write(self, variable: Variable, values: Held) -> None: ...

    @abstractmethod
    async def read(self, variable: Variable) -> Held: ...

    def read_now(self, variable: Variable) -> Held:
        raise CannotWaitError

    async def compile(self, graph: Graph, half: bool = False) -> Program:
        """With `half`, relaxed nodes may be rounded to f16. Variables move here from wherever they are."""
        await widen(graph.updates)
        await self.take(graph.variables)
        return await self.build(graph, half)

    async def once(self, graph: Graph, **feeds: ArrayLike) -> dict[str, Array]:
        """For a graph that is not worth keeping."""
        program = await self.compile(graph)
        try:
            return await program.once(**{name: np.asarray(values) for name, values in feeds.items()})
        finally:
            program.close()

    async def take(self, variables: Sequence[Variable]) -> None:
        for variable in variables:
            old = variable.home
            if old is not self:
                values = variable.waiting if old is None else await old.read(variable)
                if variable.home is not old:  # another plan has brought it meanwhile
                    continue
                self.adopt(variable)
                if values is not None:
                    self.write(variable, values)
                variable.home, variable.waiting = self, None
                if old is not None:
                    old.release(variable)

    async def tune(self) -> None:  # noqa: B027
        """Time the kernel variants briefly and choose among them, unless choices have been made or restored."""

    async def guess(self, measure: Callable[[], Awaitable[float]]) -> float:
        """In place of `tune`, choose variants from one measure of the FLOP/s, which is returned."""
        return await measure()

    def untuned_twin(self) -> Backend | None:
        """Another back end on this device, to be tuned while this one keeps its choices. None if there are none."""
        return None

    def facts(self) -> dict[str, Any]:
        """The device's features and limits, as JSON, for people to read."""
        return {}

    def choices(self) -> dict[str, Any]:
        """Kernel choices that affect rounding, as JSON, for a checkpoint to record."""
        return {}

    def restore_choices(self, choices: Mapping[str, Any]) -> bool:
        """Take up recorded choices if they were made for this adapter, and say whether they were."""
        return False
