"""Runs a back end's real kernels on known numbers, compares them with NumPy's, and times them."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalklm import ops
from chalklm.backends import Backend, BackendError, Program
from chalklm.backends.base import DeviceLostError
from chalklm.backends.numpy import NumpyBackend
from chalklm.graph import Array, Graph, marked
from chalklm.ops import State, Tensor
from chalklm.ops.autodiff import gradients

# As a share of the largest value. Rounding stays far below these, and a wrong kernel lands far above.
TOLERANCE, HALF_TOLERANCE = 1e-3, 2e-2
HEADS = 2
WINDOW_SECONDS = 0.03


class Operands:
    """The same numbers every time, kept on the device so that a timing holds no transfer."""

    def __init__(self, batch: int, length: int, width: int) -> None:
        self._chance = np.random.RandomState(0)
        self.shape, self.width = (batch, length, width), width
        self.split = (batch, length, HEADS, width // HEADS)

    def noise(self, *shape: int) -> State:
        return _holding(self._chance.standard_normal(shape or self.shape))

    def ids(self) -> State:
        return _holding(self._chance.randint(self.width, size=self.shape[:2]))


def _holding(values: Array) -> State:
    state = State(values.shape)
    state.write(values)
    return state


def _gradient(function: Callable[[Tensor], Tensor], x: State, given: Operands) -> Tensor:
    y = function(x)
    return gradients((y * given.noise(*y.shape)).sum(), [x])[0]


def _product(given: Operands) -> Tensor:
    return given.noise() @ given.noise(given.width, 4 * given.width)


def _attend(x: Tensor) -> Tensor:
    return ops.causal_attention(x, x, x)


KERNELS: dict[str, Callable[[Operands], Tensor]] = {
    "matmul": _product,
    "matmul gradient": lambda given: _gradient(given.noise().__matmul__, given.noise(given.width, given.width), given),
    "attention": lambda given: _attend(given.noise(*given.split) * 0.3),
    "attention gradient": lambda given: _gradient(lambda x: _attend(x * 0.3), given.noise(*given.split), given),
    "RMS norm": lambda given: ops.rms_norm(given.noise()),
    "RMS norm gradient": lambda given: _gradient(ops.rms_norm, given.noise(), given),
    "RoPE": lambda given: ops.rope(given.noise(*given.split)),
    "GELU": lambda given: ops.gelu(given.noise() * 8.0),
    "softmax": lambda given: ops.softmax(given.noise()),
    "cross-entropy": lambda given: ops.cross_entropy(given.noise(), given.ids()),
    "embedding": lambda given: given.noise(given.width, given.width)[given.ids()],
    "embedding gradient": lambda given: _gradient(
        lambda table: table[given.ids()], given.noise(given.width, given.width), given
    ),
    "dropout": lambda given: ops.dropout(given.noise(), 0.5),
    "sum": lambda given: given.noise().sum(1),
}
# One of each way of working: tiles, a running softmax, a shared sum, sorting into rows, and the integer hash.
QUICK = ("matmul", "attention", "RMS norm", "embedding gradient", "dropout")


@dataclass(frozen=True)
class KernelResult:
    name: str
    passed: bool
    error: float | None  # the largest difference from NumPy, as a share of the largest value
    seconds: float | None = None
    problem: str = ""  # why it did not run


class _Trial:
    def __init__(self, names: tuple[str, ...], shape: tuple[int, int, int]) -> None:
        self.results: list[State] = []

        def keep() -> None:
            for name in names:
                with marked(relaxed=True):
                    made = KERNELS[name](Operands(*shape))
                self.results.append(State(made.shape))
                self.results[-1].assign(made)

        self.graph = ops.graph_of(keep, training=True)

    async def run(self, backend: Backend, half: bool) -> tuple[Program, list[Array]]:
        program = await backend.compile(self.graph, half)
        await program.run(_keys(self.graph, 1))
        return program, await ops.read_all(self.results)


def _keys(graph: Graph, times: int) -> dict[str, Array]:
    return {name: np.ones((times, *node.shape)) for name, node in graph.inputs.items()}


async def _compare(
    backend: Backend, names: tuple[str, ...], shape: tuple[int, int, int], half: bool, timed: bool
) -> list[KernelResult]:
    _, expected = await _Trial(names, shape).run(NumpyBackend(), False)
    trial = _Trial(names, shape)
    program, found = await trial.run(backend, half)
    try:
        seconds = await seconds_each(backend, program, trial.graph) if timed else None
    finally:
        program.close()
    with np.errstate(all="ignore"):
        errors = [float(abs(a - b).max() / abs(b).max()) for a, b in zip(found, expected, strict=True)]
    return [
        KernelResult(
            name + ", mixed precision" * half, error <= (HALF_TOLERANCE if half else TOLERANCE), error, seconds
        )
        for name, error in zip(names, errors, strict=True)
    ]


async def wrong_kernels(backend: Backend) -> list[str]:
    """The quick check, in each precision that training would use."""
    shape = (2, 19, 24) if backend.software else (2, 72, 96)
    trials = [(QUICK, False), *[(QUICK[:1], True)] * backend.prefers_half]
    found = await asyncio.gather(*(_compare(backend, names, shape, half, timed=False) for names, half in trials))
    return [result.name for results in found for result in results if not result.passed]


async def check_kernels(backend: Backend) -> AsyncIterator[KernelResult]:
    """Each kernel alone, with its time. One that cannot run is reported, and the rest go on."""
    shape = (2, 32, 64) if backend.software else (8, 128, 192)
    for name, half in [(name, False) for name in KERNELS] + [("matmul", True)] * backend.prefers_half:
        try:
            [result] = await _compare(backend, (name,), shape, half, timed=True)
        except DeviceLostError:
            raise
        except BackendError as error:
            result = KernelResult(name, False, None, problem=str(error))
        yield result


async def seconds_each(backend: Backend, program: Program, graph: Graph) -> float:
    """The best time of one run, in windows that grow until they dwarf the wait for a read-back."""
    rounds = 16 if backend.name == "wasm" else 4  # short ones, so that some come after the browser has optimised it
    window, times, best = WINDOW_SECONDS * 4 / rounds + 2 * backend.latency, 1, math.inf
    for _ in range(rounds):
        started = time.perf_counter()
        await program.run(_keys(graph, times), times)
        each = max(time.perf_counter() - started, 1e-4) / times  # a browser's clock is coarse
        best, times = min(best, each), min(math.ceil(window / each), 256)
    return best


async def measure_speed(backend: Backend, after: "asyncio.Future[Any] | None" = None) -> float:
    """FLOP/s in an MLP of the size that the device would be given. It is compiled at once, and timed `after` that."""
    given = Operands(4, 64, 64) if backend.software else Operands(8, 128, 192)
    result = State(given.shape)

    def mlp() -> None:
        with marked(relaxed=True):
            y = ops.relu2(_product(given)) @ given.noise(4 * given.width, given.width)
        result.assign(y)

    graph = ops.graph_of(mlp)
    program = await backend.compile(graph, backend.prefers_half)
    try:
        if after:
            await asyncio.wait([after])
        return 16 * result.size * given.width / await seconds_each(backend, program, graph)
    finally:
        program.close()
