"""Each op in NumPy. A kernel takes its node and the values of the node's inputs."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from chalklm.graph import Array, Node

F32 = np.float32


def _mix(x: Array) -> Any:
    """The integer hash behind random numbers. Every back end has the same one."""
    x = (x ^ (x >> 16)) * np.uint32(0x7FEB352D)
    x = (x ^ (x >> 15)) * np.uint32(0x846CA68B)
    return x ^ (x >> 16)


def _random(node: Node, key: Array) -> Any:
    seed, step = key.astype(np.uint32)[:, None]
    stream = _mix(_mix(_mix(seed) + step) + np.uint32(node.attrs["draw"]))
    bits = _mix(np.arange(node.size, dtype=np.uint32) + stream) >> 8
    return (bits.astype(F32) * F32(2**-24)).reshape(node.shape)


def _matmul(node: Node, a: Array, b: Array) -> Any:
    a = a.swapaxes(-1, -2) if node.attrs["flip_a"] else a
    b = b.swapaxes(-1, -2) if node.attrs["flip_b"] else b
    if sys.platform == "emscripten":  # with no BLAS there, einsum is about three times faster
        return np.einsum("...mk,...kn->...mn", np.ascontiguousarray(a), np.ascontiguousarray(b))
    return a @ b


def _slice(node: Node, x: Array) -> Any:
    axis, start, step = node.attrs["axis"], node.attrs["start"], node.attrs["step"]
    return x[(slice(None),) * axis + (slice(start, start + step * node.shape[axis], step),)]


def _scatter(node: Node, values: Array, ids: Array) -> Array:
    order = np.argsort(ids, kind="stable")
    rows, starts = np.unique(ids[order].astype(np.intp), return_index=True)
    table = np.zeros(node.shape, F32)
    table[rows] = np.add.reduceat(values[order], starts)
    return table


def _rope(node: Node, x: Array, turns: Array) -> Any:
    if node.attrs["halves"]:
        (a, b), (cos, sin) = np.split(x, 2, -1), np.split(turns, 2, -1)
        sin = sin * F32(node.attrs["sign"])
        return np.concatenate([a * cos - b * sin, a * sin + b * cos], -1)
    x, turns = (np.ascontiguousarray(pairs).view(np.complex64) for pairs in (x, turns))
    return (x * (turns if node.attrs["sign"] > 0 else turns.conj())).view(F32)


def in_the_draw(probabilities: Array, top_k: float, top_p: float) -> Array:
    """The probabilities, with 0 for those that top-k and top-p leave out."""
    ranked = np.sort(probabilities)[::-1]
    count = np.searchsorted(ranked.cumsum(), top_p) + 1 if top_p < 1 else probabilities.size
    kept: Array = probabilities * (probabilities >= ranked[max(min(int(top_k), count, probabilities.size), 1) - 1])
    return kept


def drawn_from(kept: Array, draw: float) -> int:
    before = kept.cumsum() - kept
    return int(np.flatnonzero((kept > 0) & (before <= draw * kept.sum())).max(initial=0))


def _sample(node: Node, probabilities: Array, settings: Array) -> Array:
    top_k, top_p, draw = settings[:3]
    return np.array([drawn_from(in_the_draw(probabilities, top_k, top_p), draw)], F32)


def _axes(node: Node) -> tuple[int, ...]:
    return tuple(range(node.attrs["first"], node.attrs["last"] + 1))


KERNELS: dict[str, Callable[..., Any]] = {
    "fill": lambda node: np.broadcast_to(F32(node.attrs["value"]), node.shape),
    "constant": lambda node: node.attrs["values"],
    "arange": lambda node: np.arange(node.size, dtype=F32),
    "random": _random,
    "add": lambda node, a, b: a + b,
    "sub": lambda node, a, b: a - b,
    "mul": lambda node, a, b: a * b,
    "div": lambda node, a, b: a / b,
    "maximum": lambda node, a, b: np.maximum(a, b),
    "less": lambda node, a, b: (a < b).astype(F32),
    "equal": lambda node, a, b: (a == b).astype(F32),
    "where": lambda node, condition, a, b: np.where(condition, a, b),
    "finite": lambda node, x: np.isfinite(x).astype(F32),
    "copy": lambda node, x: x,
    "exp": lambda node, x: np.exp(x),
    "log": lambda node, x: np.log(x),
    "sqrt": lambda node, x: np.sqrt(x),
    "tanh": lambda node, x: np.tanh(x),
    "sin": lambda node, x: np.sin(x),
    "cos": lambda node, x: np.cos(x),
    "floor": lambda node, x: np.floor(x),
    "half": lambda node, x: x.astype(np.float16).astype(F32),
    "argsort": lambda node, x: np.argsort(x, kind="stable").astype(F32),
    "cumsum": lambda node, x: x[..., ::-1].cumsum(-1)[..., ::-1] if node.attrs["backwards"] else x.cumsum(-1),
    "sum": lambda node, x: x.sum(_axes(node), keepdims=True),
    "max": lambda node, x: x.max(_axes(node), keepdims=True),
    "matmul": _matmul,
    "reshape": lambda node, x: x.reshape(node.shape),
    "permute": lambda node, x: x.transpose(node.attrs["order"]),
    "broadcast": lambda node, x: np.broadcast_to(x, node.shape),
    "slice": _slice,
    "concat": lambda node, *parts: np.concatenate(parts, node.attrs["axis"]),
    "pack": lambda node, *parts: np.concatenate(parts),
    "gather": lambda node, table, ids: table[ids.astype(np.intp)],
    "scatter": _scatter,
    "pick": lambda node, x, ids: np.take_along_axis(x, ids.astype(np.intp)[..., None], -1)[..., 0],
    "rope": _rope,
    "sample": _sample,
}
