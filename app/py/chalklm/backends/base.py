"""What every back end offers."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Coroutine, Mapping, Sequence
from typing import Any, TypeVar

from chalklm.errors import ChalkError
from chalklm.graph import Array, Graph, Variable

Arrays = Mapping[str, Array]
_T = TypeVar("_T")


class BackendError(ChalkError):
    """The device is missing, or refused or failed a job."""


class TooLargeError(BackendError):
    """A plan needs more than the device has."""


class DeviceLostError(BackendError):
    """The device is gone, and what it held with it."""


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


class Program(ABC):
    """A graph made ready to replay."""

    @abstractmethod
    def run(self, feeds: Arrays | None = None, times: int = 1) -> Awaitable[Arrays]:
        """Queue `times` runs now. Feeds and results have a first axis of that length.

        Awaiting the results holds up no work that was queued later.
        """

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
    name: str  # "webgpu", "webgl" or "numpy"
    description: str  # for people: the API and the adapter
    software = False  # whether the processor does the work, even if it stands in for a GPU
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
    def write(self, variable: Variable, values: Array) -> None: ...

    @abstractmethod
    async def read(self, variable: Variable) -> Array: ...

    async def compile(self, graph: Graph, half: bool = False) -> Program:
        """With `half`, relaxed nodes may be rounded to f16. Variables move here from wherever they are."""
        await self.take(graph.variables)
        return await self.build(graph, half)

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

    def facts(self) -> dict[str, Any]:
        """The device's features and limits, as JSON, for people to read."""
        return {}

    def choices(self) -> dict[str, Any]:
        """Kernel choices that affect rounding, as JSON, for a checkpoint to record."""
        return {}

    def restore_choices(self, choices: Mapping[str, Any]) -> bool:
        """Take up recorded choices if they were made for this adapter, and say whether they were."""
        return False
