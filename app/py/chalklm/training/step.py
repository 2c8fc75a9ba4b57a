"""Transforms of a traced training step: mixed precision, recomputation, micro-batches, and the guard against NaN."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from chalklm.backends import Backend, Program, TooLargeError
from chalklm.backends.base import Arrays, in_background, widen
from chalklm.errors import ChalkError
from chalklm.graph import Array, Graph, Node, Variable
from chalklm.graph.graph import bytes_of, descendants
from chalklm.models.module import block_of
from chalklm.ops import State, Tensor, concat, floor, is_finite, maximum, minimum, sqrt, where
from chalklm.ops.context import Recording, within
from chalklm.ops.stream import KEY, Plan
from chalklm.ops.tracing import Traced
from chalklm.sizes import format_bytes, format_excess
from chalklm.training.settings import TrainSettings

# In mixed precision the loss scale is 2**floor(log scale), so that small gradients survive in f16.
# It creeps up with each good step and drops at an overflow.
FIRST_LOG_SCALE, HIGHEST_LOG_SCALE, LOG_SCALE_RISE = 12.0, 20.0, 1 / 512


@dataclass(frozen=True)
class Layout:
    """How a step is fitted to the device."""

    half: bool
    recompute: bool = False
    micro_batches: int = 1


@dataclass(frozen=True)
class Fit:
    layout: Layout
    graphs: list[Graph]  # the whole step; or one for each micro-batch, and one to finish with
    memory: int  # bytes on the device


class NoRoomError(TooLargeError):
    def __init__(self, cause: str, room: int) -> None:
        super().__init__(cause)
        self.room = room


def trace_as(layout: Layout, trace: Callable[..., Traced], log_scale: State, **options: object) -> Traced:
    scale = floor(log_scale).node if layout.half else None
    return trace(backward=[], log_scale=scale, region=block_of if layout.recompute else None, **options)


class Step(Plan):
    """A function under `jit` that takes a gradient. It also gives "gradient_norm" and "learning_rate"."""

    def __init__(self, traced: Traced, trace: Callable[..., Traced], log_scale: State, settings: TrainSettings) -> None:
        super().__init__(traced.graph)
        self.traced, self.trace, self.log_scale, self.settings = traced, trace, log_scale, settings
        self.earlier: Layout | None = None  # of the run that this one resumes; another would round differently
        self.fit: Fit | None = None
        self.programs: list[Program] = []
        self.rows = next((len(array) for array in traced.arrays if array.ndim), 1)

    def traced_as(self, layout: Layout, rows: int | None = None) -> Traced:
        """On one micro-batch, or on so many rows of the batch."""
        rows = rows or self.rows // layout.micro_batches
        if layout == Layout(self.traced.recording.log_scale is not None) and rows == self.rows:
            return self.traced
        return trace_as(layout, self.trace, self.log_scale, cut=lambda x: x[:rows] if self.batched(x.shape) else x)

    def batched(self, shape: tuple[int, ...]) -> bool:
        return shape[:1] == (self.rows,)

    def graphs(self, layout: Layout) -> list[Graph]:
        traced = self.traced_as(layout)
        recording = traced.recording
        with within(recording=Recording()):
            squares = concat([Tensor(each.squares).reshape(1) for each in recording.backward or ()]).sum()
            norm = sqrt(squares) * 0.5 ** Tensor(recording.log_scale) if recording.log_scale else sqrt(squares)
            measures = {"gradient_norm": norm.node, "good": is_finite(squares).node}
            measures |= {"learning_rate": recording.learning_rate} if recording.learning_rate else {}
            graphs = [Graph(traced.graph.outputs | measures, traced.graph.updates)]
            if layout.micro_batches > 1:
                batch = [x for x, whole in zip(traced.inputs, traced.arrays, strict=True) if self.batched(whole.shape)]
                graphs = _accumulated(graphs[0], batch, [each.flat for each in recording.backward or ()], layout)
            return [*graphs[:-1], _guarded(graphs[-1], self.log_scale if layout.half else None)]

    def fits(self, backend: Backend) -> Iterator[Fit]:
        """The ways to lay the step out that should fit, fastest first. Raises NoRoomError when none is left."""
        settings, earlier = self.settings, self.earlier
        if settings.accumulate and settings.batch % settings.accumulate:
            raise ChalkError(
                f"A batch of {settings.batch} cannot be cut into {settings.accumulate} equal micro-batches."
            )
        layouts = list(_layouts(settings, self.rows, self.traced.recording.log_scale is not None))
        held = [*self.graph.variables, *(each.flat for each in self.traced.recording.backward or ())]
        least, room = bytes_of(held, [self.graph]), backend.memory_limit
        for layout in sorted(layouts, key=lambda layout: layout != earlier) if least <= room else ():
            graphs = self.graphs(layout)
            with suppress(TooLargeError):
                least = backend.memory(graphs, layout.half)
                if least <= backend.memory_limit:
                    yield Fit(layout, graphs, least)
                    room = min(room, least // 2)  # the device refused it, so it has less than it seemed to
        if least <= room:
            raise NoRoomError("One of this model's tensors is larger than this device can hold.", room)
        needs = f"needs at least {format_excess(least, room)}, and this device can give about {format_bytes(room)}"
        raise NoRoomError(f"Training this model {needs}.", room)

    async def prepare(self, backend: Backend) -> Fit:
        if any(program.outdated for program in self.programs):
            self.close()
        candidates = self.fits(backend)
        while self.fit is None:
            self.close()  # whatever an attempt that failed has left
            fit = next(candidates)
            with suppress(TooLargeError):
                await widen(self.graph.updates)
                for graph in fit.graphs:
                    self.programs.append(await backend.compile(graph, fit.layout.half))
                self.fit = fit
        return self.fit

    def feeds_of(self, feeds: Arrays, row: int, count: int) -> list[Arrays]:
        """For one step: what its `count` micro-batches are fed, and what the graph that finishes it is."""
        whole, order = {name: values[row : row + 1] for name, values in feeds.items()}, np.arange(count)
        cut: dict[str, Array] = {"first": order == 0}
        for name, (x,) in whole.items():
            if name == KEY:
                cut[name] = np.stack([np.full(count, x[0]), (int(x[1]) * count + order) % 2**24], 1)
            else:
                cut[name] = (
                    x.reshape(count, -1, *x.shape[1:]) if self.batched(x.shape) else np.repeat(x[None], count, 0)
                )
        return [cut, whole]

    async def run(self, backend: Backend, feeds: Arrays, times: int) -> Awaitable[Arrays]:
        count = (await self.prepare(backend)).layout.micro_batches
        replays = [self.programs[0].run(feeds, times)] if count == 1 else []
        for row in range(times) if count > 1 else ():
            cut, whole = self.feeds_of(feeds, row, count)
            self.programs[0].run(cut, count)
            replays.append(self.programs[1].run(whole))
        return in_background(self._results(replays))

    async def _results(self, replays: list[Awaitable[Arrays]]) -> Arrays:
        parts = await asyncio.gather(*replays)
        found = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        shapes = {name: node.shape for name, node in self.graph.outputs.items() if node.size == 1}
        columns = zip([*shapes, "gradient_norm", "learning_rate"], found.pop("numbers").T, strict=False)
        return found | {name: column.reshape(-1, *shapes.get(name, ())) for name, column in columns}

    def close(self) -> None:
        for program in self.programs:
            program.close()
        self.programs, self.fit = [], None


def _guarded(graph: Graph, log_scale: State | None) -> Graph:
    """A step whose gradient is not finite changes nothing. Its single numbers are joined, to be read back as one."""
    outputs = dict(graph.outputs)
    good = Tensor(outputs.pop("good"))
    updates = {state: where(good, Tensor(new), Tensor(state)).node for state, new in graph.updates.items()}
    if log_scale is not None:
        risen, dropped = minimum(log_scale + LOG_SCALE_RISE, HIGHEST_LOG_SCALE), maximum(floor(log_scale) - 1.0, 0.0)
        updates[log_scale.variable] = where(good, risen, dropped).node
    numbers = concat([Tensor(outputs.pop(name)).reshape(1) for name in list(outputs) if outputs[name].size == 1])
    return Graph(outputs | {"numbers": numbers.node}, updates)


def _accumulated(graph: Graph, batch: list[Node], gradients: list[Node], layout: Layout) -> list[Graph]:
    """One graph takes the mean, over the micro-batches, of whatever the rest of the step needs from them."""
    later = descendants([node for node in graph.nodes if not set(gradients).isdisjoint(node.inputs)], graph.nodes)
    varying = descendants(batch, graph.nodes) - later
    needed = {*graph.outputs.values(), *(source for node in later for source in node.inputs)} & varying
    if later.intersection(gradients) or any(node.size > 1 for node in needed.intersection(graph.outputs.values())):
        raise ChalkError(
            "This step cannot be cut into micro-batches: it returns more than single numbers, or one of its "
            "gradients needs another. Choose a smaller batch, and leave accumulate unset."
        )
    first, swaps = Tensor(Node("input", (), (), name="first")), dict[Node, Node]()
    updates: dict[Variable, Node] = {}
    for node in sorted(needed, key=lambda node: node.serial):
        mean = swaps[node] = Variable(node.shape)
        updates[mean] = (where(first, 0.0, Tensor(mean)) + Tensor(node) * (1 / layout.micro_batches)).node
    forward = {state: Tensor(new) for state, new in graph.updates.items() if new in varying}  # as BatchNorm's are
    updates |= {state: where(is_finite(new), new, Tensor(state)).node for state, new in forward.items()}
    rest = {state: new for state, new in graph.updates.items() if state not in forward}
    return [Graph({}, updates), Graph(graph.outputs, rest).swapping(swaps)]


def _layouts(settings: TrainSettings, rows: int, half: bool) -> Iterator[Layout]:
    """Micro-batches cost little time while they are large, so they come before recomputing, which costs a third."""
    counts = [math.gcd(settings.accumulate or 1, rows)]
    for count in range(2, 1 if settings.accumulate else rows + 1):
        if rows % count == 0 and (count >= 2 * counts[-1] or count == rows):
            counts.append(count)
    plain = [Layout(half, bool(settings.recompute), count) for count in counts]
    yield from plain[:3]
    if settings.recompute is None:
        yield from (replace(layout, recompute=True) for layout in plain[min(2, len(plain) - 1) :])
    else:
        yield from plain[3:]
