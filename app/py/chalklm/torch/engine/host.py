"""Runs a graph once with NumPy, in f32 or f64. It is for small jobs, and for dtypes that no back end has."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from chalklm.backends.numpy import schedule
from chalklm.backends.numpy.kernels import KERNELS
from chalklm.graph import Array, Graph, Node
from chalklm.torch.dtypes import INTEGRAL, dtype
from chalklm.torch.errors import NotCoveredError


def _scatter(node: Node, values: Array, ids: Array) -> Array:
    table = np.zeros(node.shape)
    np.add.at(table, ids.astype(np.intp), values)
    return table


# The back end's kernels keep the precision that they are given, but for these.
_WIDE = KERNELS | {
    "fill": lambda node: np.broadcast_to(np.float64(node.attrs["value"]), node.shape),
    "arange": lambda node: np.arange(node.size, dtype=np.float64),
    "less": lambda node, a, b: (a < b).astype(np.float64),
    "equal": lambda node, a, b: (a == b).astype(np.float64),
    "erf": lambda node, x: np.vectorize(math.erf, [np.float64])(x),
    "scatter": _scatter,
}


class Interpreter:
    def __init__(self, graph: Graph, wide: bool) -> None:
        self.kernels: Mapping[str, Any] = _WIDE if wide else KERNELS
        self.precision: type[np.floating[Any]] = np.float64 if wide else np.float32
        self.graph = graph.expand(lambda node: node.op in self.kernels)
        self.schedule = schedule(self.graph)

    def run(self, feeds: Mapping[str, Any]) -> dict[str, Array]:
        values: dict[Node, Array] = {}
        with np.errstate(all="ignore"):
            for node, finished in self.schedule:
                if node.op == "input":
                    values[node] = np.asarray(feeds[node.attrs["name"]], self.precision)
                else:
                    values[node] = self.kernels[node.op](node, *[values[source] for source in node.inputs])
                for source in finished:
                    del values[source]
        return {name: values[node] for name, node in self.graph.outputs.items()}


def as_stored(numbers: Array, kind: dtype) -> Array:
    """A new array of this dtype, from the floats that it was worked out in."""
    if kind.family == INTEGRAL:
        if np.abs(numbers).max(initial=0) >= (limit := 2 ** (np.finfo(numbers.dtype).nmant + 1)) + 1.0:
            raise NotCoveredError(f"This arithmetic on whole numbers above {limit:,}", "Use floats, or Python's ints.")
        with np.errstate(all="ignore"):
            numbers = np.asarray(numbers).astype(np.int64)
    if kind.itemsize > 2:
        return np.array(numbers, kind.numpy, order="C")
    with np.errstate(all="ignore"):
        return np.array(numbers, kind.numpy, order="C")
