"""Ops that move elements about without arithmetic."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence

from chalklm.graph import Node, Shape
from chalklm.ops import primitives
from chalklm.ops.dtypes import result_dtype
from chalklm.ops.primitives import ShapeError, resized
from chalklm.ops.sources import full
from chalklm.ops.tensor import Gradients, Tensor, definition, gradient, record


@gradient("reshape")
def _reshape_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    return (g.reshape(*x.shape),)


def permute(x: Tensor, order: Sequence[int]) -> Tensor:
    """The axes in another order."""
    return x.moved(primitives.permute(x.node, order))


@gradient("permute")
def _permute_gradient(g: Tensor, y: Tensor, x: Tensor, order: Shape) -> Gradients:
    return (permute(g, [order.index(axis) for axis in range(x.ndim)]),)


def broadcast(x: Tensor, shape: Sequence[int]) -> Tensor:
    """x repeated along new axes, and those of size 1, to fill `shape`."""
    return x.moved(primitives.broadcast(x.node, shape))


@gradient("broadcast")
def _broadcast_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    return (g.sum([axis for axis in range(x.ndim) if x.shape[axis] != y.shape[axis]], keepdims=True),)


def narrow(x: Tensor, axis: int, start: int, length: int, step: int = 1) -> Tensor:
    return x.moved(primitives.narrow(x.node, axis, start, length, step))


@gradient("slice")
def _slice_gradient(g: Tensor, y: Tensor, x: Tensor, axis: int, start: int, step: int) -> Gradients:
    if step > 1:  # put zeros between the elements
        length = g.shape[axis]
        spaced = pad(g.reshape(*g.shape[: axis + 1], 1, *g.shape[axis + 1 :]), axis + 1, 0, step)
        g = narrow(spaced.reshape(*resized(g.shape, axis, length * step)), axis, 0, (length - 1) * step + 1)
    return (pad(g, axis, start, x.shape[axis]),)


def pad(x: Tensor, axis: int, start: int, length: int) -> Tensor:
    """Zeros of this length along `axis`, with x laid in from `start`."""
    axis = x.axis(axis)
    if length == x.shape[axis]:
        return x
    return record("pad", [x], resized(x.shape, axis, length), axis=axis, start=start, length=length)


@gradient("pad")
def _pad_gradient(g: Tensor, y: Tensor, x: Tensor, axis: int, start: int, length: int) -> Gradients:
    return (narrow(g, axis, start, x.shape[axis]),)


@definition("pad")
def _pad_definition(x: Tensor, axis: int, start: int, length: int) -> Tensor:
    before, after = (full(resized(x.shape, axis, n), 0.0) for n in (start, length - start - x.shape[axis]))
    return concat([part for part in (before, x, after) if part.shape[axis]] or [x], axis)


def concat(parts: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Join end to end along `axis`."""
    axis = parts[0].axis(axis)
    if len({(part.ndim, resized(part.shape, axis, 1)) for part in parts}) > 1:
        shapes = ", ".join(str(part.shape) for part in parts)
        raise ShapeError(f"Shapes {shapes} cannot be joined along axis {axis}: the other axes must be equal.")
    if len(parts) == 1:
        return parts[0]
    if len(parts) > 4:  # a shader can read only a few buffers
        return concat([concat(parts[at : at + 4], axis) for at in range(0, len(parts), 4)], axis)
    shape = resized(parts[0].shape, axis, sum(part.shape[axis] for part in parts))
    dtype = result_dtype("concat", [part.dtype for part in parts])
    return Tensor(Node("concat", [part.node for part in parts], shape, axis=axis), dtype)


@gradient("concat")
def _concat_gradient(g: Tensor, y: Tensor, *parts: Tensor, axis: int) -> Gradients:
    starts = itertools.accumulate((part.shape[axis] for part in parts), initial=0)
    return [narrow(g, axis, start, part.shape[axis]) for part, start in zip(parts, starts, strict=False)]


def split(x: Tensor, count: int, axis: int = -1) -> list[Tensor]:
    """`count` equal parts."""
    axis = x.axis(axis)
    length, left_over = divmod(x.shape[axis], count)
    if left_over:
        raise ShapeError(f"Axis {axis} of shape {x.shape} cannot be split into {count} equal parts.")
    return [narrow(x, axis, part * length, length) for part in range(count)]


def stack(parts: Sequence[Tensor]) -> Tensor:
    """Join along a new first axis."""
    found = side_by_side(parts) if len({part.shape for part in parts}) == 1 else None
    if found is None or found[2] != len(parts) * parts[0].size:
        return concat([part.reshape(1, *part.shape) for part in parts])
    flat, start, length, factor = found  # so no copy is needed
    return narrow(flat if factor is None else flat * factor, 0, start, length).reshape(len(parts), *parts[0].shape)


def pack(parts: Sequence[Tensor]) -> Tensor:
    """Many tensors as one flat one, each padded with zeros to a multiple of 4."""
    flat = [pad(part.reshape(-1), 0, 0, part.size + -part.size % 4) for part in parts]
    return record("pack", flat, [sum(part.size for part in flat)])


@definition("pack")
def _pack_definition(*parts: Tensor) -> Tensor:
    return concat(parts)


@gradient("pack")
def _pack_gradient(g: Tensor, y: Tensor, *parts: Tensor) -> Gradients:
    return unpack(g, parts)


def unpack(flat: Tensor, like: Sequence[Tensor]) -> list[Tensor]:
    starts = itertools.accumulate((part.size + -part.size % 4 for part in like), initial=0)
    return [narrow(flat, 0, start, part.size).reshape(*part.shape) for part, start in zip(like, starts, strict=False)]


def side_by_side(parts: Sequence[Tensor]) -> tuple[Tensor, int, int, Tensor | None] | None:
    """If the parts follow one another in a pack, all times one number: the pack, their start and length, and it.

    That is how gradients lie, clipped or not, so whatever treats them all alike takes one dispatch and not many.
    """
    places, factors = zip(*(_unscaled(part.node) for part in parts), strict=True)
    if any(place.op != "slice" or place.inputs != places[0].inputs for place in places) or len(set(factors)) > 1:
        return None
    flat, start = places[0].inputs[0], places[0].attrs["start"]
    *starts, end = itertools.accumulate((place.size + -place.size % 4 for place in places), initial=start)
    if flat.op != "pack" or [(place.attrs["start"], place.attrs["step"]) for place in places] != [
        (n, 1) for n in starts
    ]:
        return None
    scale = [Tensor(factor).reshape() if isinstance(factor, Node) else full((), factor) for factor in factors[0]]
    return Tensor(flat), start, end - start, functools.reduce(operator.mul, scale) if scale else None


def _unscaled(node: Node) -> tuple[Node, tuple[Node | float, ...]]:
    """The node that this is a multiple of, and the single numbers that it was multiplied by."""
    while node.op == "reshape":
        node = node.inputs[0]
    for rest, factor in (node.inputs, node.inputs[::-1]) if node.op == "mul" else ():
        while factor.op in ("broadcast", "reshape"):
            factor = factor.inputs[0]
        if factor.op == "fill" or factor.size == 1:
            inner, factors = _unscaled(rest)
            return inner, (*factors, factor.attrs["value"] if factor.op == "fill" else factor)
    return node, ()


def gather(table: Tensor, ids: Tensor) -> Tensor:
    """The rows of `table` that `ids` name, also written `table[ids]`."""
    return table[ids]


@gradient("gather")
def _gather_gradient(g: Tensor, y: Tensor, table: Tensor, ids: Tensor) -> Gradients:
    return scatter(g, ids, table.shape[0]), None


def scatter(values: Tensor, ids: Tensor, rows: int) -> Tensor:
    """A table of zeros, with each row of `values` added to the row that its id names."""
    if values.shape[: ids.ndim] != ids.shape:
        raise ShapeError(f"Values of shape {values.shape} must begin with the shape of their ids, {ids.shape}.")
    width = math.prod(values.shape[ids.ndim :])
    table = record("scatter", [values.reshape(ids.size, width), ids.reshape(-1)], (rows, width))
    return table.reshape(rows, *values.shape[ids.ndim :])


@gradient("scatter")
def _scatter_gradient(g: Tensor, y: Tensor, values: Tensor, ids: Tensor) -> Gradients:
    return gather(g, ids), None


def along_last_axis(change: Callable[[Tensor], Tensor], x: Tensor, axis: int) -> Tensor:
    """Applies an op on rows to another axis."""
    return change(x) if x.axis(axis) == x.ndim - 1 else change(x.transpose(axis, -1)).transpose(axis, -1)
