"""Ops that add many numbers up: the gradients of sum, max and @, and running sums."""

from chalklm.graph import Node
from chalklm.ops import primitives
from chalklm.ops.elementwise import where
from chalklm.ops.movement import along_last_axis, broadcast, pad
from chalklm.ops.sources import arange
from chalklm.ops.tensor import Gradients, Tensor, definition, gradient, record

BLOCK = 64  # a longer running sum is one within blocks, plus one over the blocks


@gradient("sum")
def _sum_gradient(g: Tensor, y: Tensor, x: Tensor, first: int, last: int) -> Gradients:
    return (broadcast(g, x.shape),)


@gradient("max")
def _max_gradient(g: Tensor, y: Tensor, x: Tensor, first: int, last: int) -> Gradients:
    winners = x == y
    return (winners * (g / winners.sum(range(first, last + 1), keepdims=True)),)


@gradient("matmul")
def _matmul_gradient(g: Tensor, y: Tensor, a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> Gradients:
    def product(left: Tensor, right: Tensor, *flips: bool) -> Node:
        return primitives.product(left.node, right.node, *flips)

    for_b = product(g, a, True, flip_a) if flip_b else product(a, g, not flip_a, False)
    for_a = product(b, g, flip_b, True) if flip_a else product(g, b, False, not flip_b)
    return Tensor(for_a), Tensor(for_b)


def cumsum(x: Tensor, axis: int = -1) -> Tensor:
    """The sum of each number and all those before it."""
    return along_last_axis(lambda rows: record("cumsum", [rows], rows.shape, backwards=False), x, axis)


@definition("cumsum")
def _cumsum_definition(x: Tensor, backwards: bool, own: bool = True) -> Tensor:
    *rows, length = x.shape
    if length <= BLOCK:
        behind = (arange(length)[:, None] - arange(length)) * (-1 if backwards else 1)
        return where(behind >= (0 if own else 1), x[..., None, :], 0.0).sum(-1)
    blocks = pad(x, -1, 0, length + -length % BLOCK).reshape(*rows, -1, BLOCK)
    carried = _cumsum_definition(blocks.sum(-1), backwards, own=False)
    return (_cumsum_definition(blocks, backwards, own) + carried[..., None]).reshape(*rows, -1)[..., :length]


@gradient("cumsum")
def _cumsum_gradient(g: Tensor, y: Tensor, x: Tensor, backwards: bool) -> Gradients:
    return (record("cumsum", [g], g.shape, backwards=not backwards),)
