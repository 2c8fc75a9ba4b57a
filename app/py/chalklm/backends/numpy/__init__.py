"""The back end that runs anywhere, and the reference for the others."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from chalklm.backends.base import Arrays, Backend, Program
from chalklm.backends.numpy.kernels import KERNELS
from chalklm.graph import Array, Graph, Node, Variable

_VIEWS = {"variable", "fill", "reshape", "permute", "broadcast", "slice", "copy"}


def _schedule(graph: Graph) -> list[tuple[Node, list[Node]]]:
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
    for node, finished in _schedule(_expand(graph)):
        owner[node] = owner[node.inputs[0]] if node.op in _VIEWS and node.inputs else node
        viewers[owner[node]] = viewers.get(owner[node], 0) + 1
        held += 0 if node.op in _VIEWS else node.size
        peak = max(peak, held)
        for source in map(owner.__getitem__, finished):
            viewers[source] -= 1
            held -= 0 if viewers[source] or source.op in _VIEWS else source.size
    return peak


def _compute(node: Node, *inputs: Array) -> Any:
    return KERNELS[node.op](node, *inputs)


def _cost(node: Node) -> dict[str, Any]:
    product = node.op == "matmul"
    shapes = ("×".join(map(str, x.shape)) or "1" for x in (node.inputs if product else [node]))
    flops = 2 * node.inputs[0].size * node.shape[-1] if product else max(x.size for x in (node, *node.inputs))
    traffic = 4 * sum(x.size for x in (node, *node.inputs))
    return {"name": f"{node.op} {' @ '.join(shapes)}", "flops": flops, "bytes": traffic}


class NumpyProgram(Program):
    def __init__(self, graph: Graph, store: "WeakKeyDictionary[Variable, Array]") -> None:
        self.graph = _expand(graph)
        self.schedule = _schedule(self.graph)
        self.store = store

    def run(self, feeds: Arrays | None = None, times: int = 1) -> Awaitable[Arrays]:
        with np.errstate(all="ignore"):
            runs = [self._run({name: values[n] for name, values in (feeds or {}).items()}) for n in range(times)]
        results = {name: np.stack([run[name] for run in runs]) for name in self.graph.outputs}
        return asyncio.ensure_future(asyncio.sleep(0, results))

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
        values: dict[Node, Array] = {}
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
            self.store[variable] = np.asarray(values[node], order="C")
        return {name: values[node] for name, node in self.graph.outputs.items()}

    def close(self) -> None:
        self.schedule = []


class NumpyBackend(Backend):
    name = "numpy"
    description = "NumPy on the CPU"
    software = True

    def __init__(self) -> None:
        self.store: WeakKeyDictionary[Variable, Array] = WeakKeyDictionary()

    async def build(self, graph: Graph, half: bool) -> Program:
        return NumpyProgram(graph, self.store)

    def memory(self, graphs: Sequence[Graph], half: bool = False) -> int:
        variables = {variable for graph in graphs for variable in graph.variables}
        return 4 * (max(map(_peak, graphs)) + sum(variable.size for variable in variables))

    def facts(self) -> dict[str, Any]:
        return {"numpy": np.__version__, "python": sys.version.split()[0], "platform": sys.platform}

    def adopt(self, variable: Variable) -> None:
        self.store[variable] = np.zeros(variable.shape, np.float32)

    def release(self, variable: Variable) -> None:
        del self.store[variable]

    def write(self, variable: Variable, values: Array) -> None:
        self.store[variable] = values.copy()

    async def read(self, variable: Variable) -> Array:
        return self.store[variable].copy()
