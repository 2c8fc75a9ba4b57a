"""Ops that move elements about without arithmetic."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from chalklm.graph import Shape
from chalklm.ops import sources
from chalklm.ops.tensor import Gradients, ShapeError, Tensor, definition, gradient, record


def _resized(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    """One size may be -1, for whatever is left."""
    known = math.prod(n for n in shape if n != -1)
    sizes = tuple(x.size // max(known, 1) if n == -1 else n for n in shape)
    if math.prod(sizes) != x.size or any(n < 1 for n in sizes):
        raise ShapeError(f"Shape {x.shape} holds {x.size} numbers, which cannot be laid out as {tuple(shape)}.")
    return x if sizes == x.shape else record("reshape", [x], sizes)


@gradient("reshape")
def _reshape_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    return (reshape(g, x.shape),)


def permute(x: Tensor, order: Sequence[int]) -> Tensor:
    """The axes in another order."""
    order = tuple(x.axis(axis) for axis in order)
    if sorted(order) != list(range(x.ndim)):
        raise ShapeError(f"The order {order} must name each axis of shape {x.shape} once.")
    return record("permute", [x], [x.shape[axis] for axis in order], order=order)


@gradient("permute")
def _permute_gradient(g: Tensor, y: Tensor, x: Tensor, order: Shape) -> Gradients:
    return (permute(g, [order.index(axis) for axis in range(x.ndim)]),)


def broadcast(x: Tensor, shape: Sequence[int]) -> Tensor:
    """x repeated along new axes, and those of size 1, to fill `shape`."""
    shape = tuple(shape)
    if x.shape == shape:
        return x
    padded = (1,) * (len(shape) - x.ndim) + x.shape
    if len(padded) != len(shape) or any(have not in (1, want) for have, want in zip(padded, shape, strict=True)):
        raise ShapeError(f"Shape {x.shape} cannot be repeated to fill shape {shape}.")
    return reshape(x, shape) if padded == shape else record("broadcast", [reshape(x, padded)], shape)


@gradient("broadcast")
def _broadcast_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    return (g.sum([axis for axis in range(x.ndim) if x.shape[axis] != y.shape[axis]], keepdims=True),)


def narrow(x: Tensor, axis: int, start: int, length: int, step: int = 1) -> Tensor:
    if length == x.shape[axis]:
        return x
    return record("slice", [x], _resized(x.shape, axis, length), axis=axis, start=start, step=step)


@gradient("slice")
def _slice_gradient(g: Tensor, y: Tensor, x: Tensor, axis: int, start: int, step: int) -> Gradients:
    if step > 1:  # put zeros between the elements
        length = g.shape[axis]
        spaced = pad(reshape(g, (*g.shape[: axis + 1], 1, *g.shape[axis + 1 :])), axis + 1, 0, step)
        g = narrow(reshape(spaced, _resized(g.shape, axis, length * step)), axis, 0, (length - 1) * step + 1)
    return (pad(g, axis, start, x.shape[axis]),)


def pad(x: Tensor, axis: int, start: int, length: int) -> Tensor:
    """Zeros of this length along `axis`, with x laid in from `start`."""
    axis = x.axis(axis)
    if length == x.shape[axis]:
        return x
    return record("pad", [x], _resized(x.shape, axis, length), axis=axis, start=start, length=length)


@gradient("pad")
def _pad_gradient(g: Tensor, y: Tensor, x: Tensor, axis: int, start: int, length: int) -> Gradients:
    return (narrow(g, axis, start, x.shape[axis]),)


@definition("pad")
def _pad_definition(x: Tensor, axis: int, start: int, length: int) -> Tensor:
    before, after = (sources.full(_resized(x.shape, axis, n), 0.0) for n in (start, length - start - x.shape[axis]))
    return concat([part for part in (before, x, after) if part.size], axis)


def concat(parts: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Join end to end along `axis`."""
    axis = parts[0].axis(axis)
    if len({(part.ndim, _resized(part.shape, axis, 1)) for part in parts}) > 1:
        shapes = ", ".join(str(part.shape) for part in parts)
        raise ShapeError(f"Shapes {shapes} cannot be joined along axis {axis}: the other axes must be equal.")
    if len(parts) == 1:
        return parts[0]
    if len(parts) > 4:  # a shader can read only a few buffers
        return concat([concat(parts[at : at + 4], axis) for at in range(0, len(parts), 4)], axis)
    return record("concat", parts, _resized(parts[0].shape, axis, sum(part.shape[axis] for part in parts)), axis=axis)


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
    """Join along a new first axis. Slices that already lie side by side are taken as one, with no copy."""
    nodes = [part.node.inputs[0] if part.node.op == "reshape" else part.node for part in parts]
    first = nodes[0]
    if first.op == "slice" and len(first.shape) == 1 and len({part.shape for part in parts}) == 1:
        start = first.attrs["start"]
        places = [{"axis": 0, "start": start + n * first.size, "step": 1} for n in range(len(nodes))]
        if all(node.inputs == first.inputs and node.attrs == at for node, at in zip(nodes, places, strict=True)):
            run = narrow(Tensor(first.inputs[0]), 0, start, len(parts) * first.size)
            return reshape(run, (len(parts), *parts[0].shape))
    return concat([reshape(part, (1, *part.shape)) for part in parts])


def pack(parts: Sequence[Tensor]) -> Tensor:
    """Many tensors as one flat one, each padded with zeros to a multiple of 4. It has no gradient."""
    flat = [pad(part.reshape(-1), 0, 0, part.size + -part.size % 4) for part in parts]
    return record("pack", flat, [sum(part.size for part in flat)])


@definition("pack")
def _pack_definition(*parts: Tensor) -> Tensor:
    return concat(parts)


def unpack(flat: Tensor, like: Sequence[Tensor]) -> list[Tensor]:
    starts = itertools.accumulate((part.size + -part.size % 4 for part in like), initial=0)
    return [reshape(narrow(flat, 0, start, part.size), part.shape) for part, start in zip(like, starts, strict=False)]


def gather(table: Tensor, ids: Tensor) -> Tensor:
    """The rows of `table` that `ids` name, also written `table[ids]`."""
    return record("gather", [table, ids], ids.shape + table.shape[1:])


@gradient("gather")
def _gather_gradient(g: Tensor, y: Tensor, table: Tensor, ids: Tensor) -> Gradients:
    return scatter(g, ids, table.shape[0]), None


def scatter(values: Tensor, ids: Tensor, rows: int) -> Tensor:
    """A table of zeros, with each row of `values` added to the row that its id names."""
    if values.shape[: ids.ndim] != ids.shape:
        raise ShapeError(f"Values of shape {values.shape} must begin with the shape of their ids, {ids.shape}.")
    table = record("scatter", [values.reshape(ids.size, -1), ids.reshape(-1)], (rows, values.size // ids.size))
    return reshape(table, (rows, *values.shape[ids.ndim :]))


@gradient("scatter")
def _scatter_gradient(g: Tensor, y: Tensor, values: Tensor, ids: Tensor) -> Gradients:
    return gather(g, ids), None


def index(x: Tensor, key: Any) -> Tensor:
    """NumPy's basic indexing (numbers, slices, None and ...), or a tensor of ids alone."""
    if isinstance(key, Tensor):
        return gather(x, key)
    keys = list(key) if isinstance(key, tuple) else [key]
    if not all(part is None or part is Ellipsis or isinstance(part, int | slice) for part in keys):
        raise ShapeError("Index a tensor with whole numbers, slices, None and ..., or with one tensor of ids alone.")
    unnamed = x.ndim - sum(isinstance(part, int | slice) for part in keys)
    if unnamed < 0:
        raise ShapeError(f"Shape {x.shape} has {x.ndim} axes, but {x.ndim - unnamed} are indexed.")
    at = keys.index(Ellipsis) if Ellipsis in keys else len(keys)
    keys[at : at + 1] = [slice(None)] * unnamed
    shape, axis, whole = [], 0, x.shape
    for part in keys:
        if part is None:
            shape.append(1)
            continue
        taken = range(whole[axis])[part if isinstance(part, slice) else slice(part, part + 1 or None)]
        if not taken or taken.step < 0:
            raise ShapeError(f"Index {part} takes nothing from axis {axis} of shape {whole}, or goes backwards.")
        x = narrow(x, axis, taken.start, len(taken), taken.step)
        shape += [len(taken)] if isinstance(part, slice) else []
        axis += 1
    return reshape(x, shape)
