"""Sums and maxima along axes."""

from __future__ import annotations

from chalklm.ops import movement
from chalklm.ops.tensor import Axes, Gradients, Tensor, gradient, record


def reduce(op: str, x: Tensor, axis: Axes, keepdims: bool) -> Tensor:
    """A node reduces one run of neighbouring axes, `first` to `last`, and keeps them with size 1."""
    axes = set(range(x.ndim)) if axis is None else {x.axis(a) for a in ([axis] if isinstance(axis, int) else axis)}
    kept = [n for a, n in enumerate(x.shape) if a not in axes]
    for first in sorted(a for a in axes if a - 1 not in axes):
        last = min(a for a in axes if a >= first and a + 1 not in axes)
        shape = tuple(1 if first <= a <= last else n for a, n in enumerate(x.shape))
        if shape != x.shape:
            x = record(op, [x], shape, first=first, last=last)
    return x if keepdims else movement.reshape(x, kept)


@gradient("sum")
def _sum_gradient(g: Tensor, y: Tensor, x: Tensor, first: int, last: int) -> Gradients:
    return (movement.broadcast(g, x.shape),)


@gradient("max")
def _max_gradient(g: Tensor, y: Tensor, x: Tensor, first: int, last: int) -> Gradients:
    winners = x == y
    return (winners * (g / winners.sum(range(first, last + 1), keepdims=True)),)
