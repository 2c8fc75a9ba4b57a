"""The back end that runs anywhere, and the reference for the others."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from chalklm.backends.base import Arrays, Backend, Program
from chalklm.backends.numpy.kernels import KERNELS
from chalklm.backends.numpy.packed import compute_packed
from chalklm.graph import Array, Graph, Held, Node, Packed, Variable
from chalklm.graph.graph import bytes_of
from chalklm.graph.variable import as_numbers

_VIEWS = {"variable", "fill", "reshape", "permute", "broadcast", "slice", "copy"}


def schedule(graph: Graph) -> list[tuple[Node, list[Node]]]:
    """Each node, with the values that are finished with once it has run."""
    kept = {*graph.outputs.values(), *graph.updates.values()}
    last_reader = {source: node for node in graph.nodes for source in node.inputs if source not in kept}
    return [(node, [source for source in set(node.inputs) if last_reader.get(source) is node]) for node in graph.nodes]


def _expand(graph: Graph) -> Graph:
    return graph.expand(lambda node: node.op in KERNELS)


def _peak(graph: Graph) -> int:
    """The most numbers that a run holds at once, variables aside."""
    held = peak = 0
    owner: dict[Node, Node] = {}  # whose memory a view looks at
    viewers: dict[Node, int] = {}
    for node, finished in schedule(_expand(graph)):
        owner[node] = owner[node.inputs[0]] if node.op in _VIEWS and node.inputs else node
        viewers[owner[node]] = viewers.get(owner[node], 0) + 1
        held += 0 if node.op in _VIEWS else node.size
        peak = max(peak, held)
        for source in map(owner.__getitem__, finished):
            viewers[source] -= 1
            held -= 0 if viewers[source] or source.op in _VIEWS else source.size
    return peak


def _compute(node: Node, *inputs: Held) -> Any:
    return compute_packed(node, *inputs) if Packed in map(type, inputs) else KERNELS[node.op](node, *inputs)


def _cost(node: Node) -> dict[str, Any]:
    product = node.op == "matmul"
    shapes = ("×".join(map(str, x.shape)) or "1" for x in (node.inputs if product else [node]))
    flops = 2 * node.inputs[0].size * node.shape[-1] if product else max(x.size for x in (node, *node.inputs))
    traffic = 4 * sum(x.size for x in (node, *node.inputs))
    return {"name": f"{node.op} {' @ '.join(shapes)}", "flops": flops, "bytes": traffic}


class NumpyProgram(Program):
    def __init__(self, graph: Graph, store: "WeakKeyDictionary[Variable, Held]") -> None:
        super().__init__(graph)
        self.graph = _expand(graph)
        self.schedule = schedule(self.graph)
        self.store = store

    def run_now(self, feeds: Arrays | None = None, times: int = 1) -> Arrays:
        with np.errstate(all="ignore"):
            runs = [self._run({name: values[n] for name, values in (feeds or {}).items()}) for n in range(times)]
        return {name: np.stack([run[name] for run in runs]) for name in self.graph.outputs}

    def run(self, feeds: Arrays | None = None, times: int = 1) -> Awaitable[Arrays]:
        return asyncio.ensure_future(asyncio.sleep(0, self.run_now(feeds, times)))

    async def profile(self, feeds: Arrays) -> list[dict[str, Any]]:
        rows = []

        def timed(node: Node, *inputs: Array) -> Any:
            started = time.perf_counter()
            result = _compute(node, *inputs)
            if node.op not in _VIEWS:
                rows.append({"seconds": time.perf_counter() - started} | _cost(node))
            return result

        with np.errstate(all="ignore"):
            self._run({name: values[0] for name, values in feeds.items()}, timed)
        return rows

    def _run(self, feeds: Arrays, compute: Callable[..., Any] = _compute) -> Arrays:
        self.starting()
        values: dict[Node, Held] = {}
        for node, finished in self.schedule:
            if isinstance(node, Variable):
                values[node] = self.store[node]
            elif node.op == "input":
                values[node] = np.asarray(feeds[node.attrs["name"]], np.float32).reshape(node.shape)
            else:
                values[node] = compute(node, *[values[source] for source in node.inputs])
            for source in finished:
                del values[source]
        for variable, node in self.graph.updates.items():
            self.store[variable] = np.asarray(as_numbers(values[node]), order="C")
        return {name: as_numbers(values[node]) for name, node in self.graph.outputs.items()}

    def close(self) -> None:
        self.schedule = []


class NumpyBackend(Backend):
    name = "numpy"
    description = "NumPy on the CPU"
    software = answers_at_once = True

    def __init__(self) -> None:
        self.store: WeakKeyDictionary[Variable, Held] = WeakKeyDictionary()

    async def build(self, graph: Graph, half: bool) -> Program:
        return NumpyProgram(graph, self.store)

    def memory(self, graphs: Sequence[Graph], half: bool = False) -> int:
        variables = {variable for graph in graphs for variable in graph.variables}
        return 4 * max(map(_peak, graphs)) + bytes_of(variables, graphs)

    def facts(self) -> dict[str, Any]:
        return {"numpy": np.__version__, "python": sys.version.split()[0], "platform": sys.platform}

    def adopt(self, variable: Variable) -> None:
        self.store[variable] = variable.zeros()

    def release(self, variable: Variable) -> None:
        del self.store[variable]

    def write(self, variable: Variable, values: Held) -> None:
        self.store[variable] = values if isinstance(values, Packed) else values.copy()

    async def read(self, variable: Variable) -> Held:
        return self.read_now(variable)

    def read_now(self, variable: Variable) -> Held:
        held = self.store[variable]
        return held if isinstance(held, Packed) else held.copy()


HOST = NumpyBackend()  # for tensors that belong to no run


def run_now(graph: Graph, feeds: Mapping[str, Any]) -> dict[str, Array]:
    """Runs a graph once with no event loop. Its variables stay where they are, which must not be a GPU."""
    program = NumpyProgram(graph, WeakKeyDictionary({variable: variable.held_now() for variable in graph.variables}))
    with np.errstate(all="ignore"):
        results = program._run(feeds)
    for variable in graph.updates:
        variable.write(program.store[variable])
    return {name: np.array(values, np.float32, order="C") for name, values in results.items()}
