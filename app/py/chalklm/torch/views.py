"""The kinds of view, each with its way there and its way back."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from chalklm import ops
from chalklm.graph import Array, Node, Shape
from chalklm.ops.movement import narrow
from chalklm.torch.cells import View, contiguous_strides
from chalklm.torch.engine.running import NOW, record
from chalklm.torch.engine.steps import known, nothing, op
from chalklm.torch.engine.values import DEFERRED, PENDING, RESIDENT, TRACED, TRACKED, WEIGHT, Value, first
from chalklm.torch.errors import NotCoveredError

Cuts = tuple[tuple[int, int, int], ...]  # (axis, length, step)


def reshaped(x: ops.Tensor, shape: Any) -> ops.Tensor:
    """Unlike a model's, these tensors may have no elements."""
    return x if x.shape == tuple(shape) else ops.Tensor(Node("reshape", [x.node], shape))


@op(first, saves=False)
def _reshape(x: ops.Tensor, shape: Shape) -> ops.Tensor:
    return reshaped(x, shape)


class Reshape(View):
    __slots__ = ("shape",)

    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    def of_array(self, array: Array) -> Array:
        return array.reshape(self.shape)

    def of_value(self, value: Value) -> Value:
        return record(_reshape, [value], (self.shape,))

    def put_back(self, whole: Value, part: Value) -> Value:
        return Reshape(whole.spec.shape).of(part)

    def strides(self, shape: Shape, strides: Shape) -> Shape:
        return strides_as(shape, strides, self.shape) or contiguous_strides(self.shape)


@functools.lru_cache(4096)
def strides_as(shape: Shape, strides: Shape, wanted: Shape) -> Shape | None:
    """None if the elements would have to move."""
    if math.prod(shape) <= 1:
        return contiguous_strides(wanted)
    runs: list[list[int]] = []  # [length, stride] of each stretch that is evenly spaced, innermost first
    for length, stride in zip(reversed(shape), reversed(strides), strict=True):
        if length > 1 and runs and stride == runs[-1][0] * runs[-1][1]:
            runs[-1][0] *= length
        elif length > 1:
            runs.append([length, stride])
    found = []
    for length in reversed(wanted):
        if runs[0][0] == 1 and length > 1:
            runs.pop(0)
        if runs[0][0] % length:
            return None
        found.append(runs[0][1])
        runs[0] = [runs[0][0] // length, runs[0][1] * length]
    return tuple(reversed(found))


@op(first, saves=False, mixes=nothing)
def _permute(x: ops.Tensor, order: Shape) -> ops.Tensor:
    return x if order == tuple(range(x.ndim)) else ops.permute(x, order)


class Permute(View):
    __slots__ = ("order",)

    def __init__(self, order: Shape) -> None:
        self.order = order

    def of_array(self, array: Array) -> Array:
        return array.transpose(self.order)

    def of_value(self, value: Value) -> Value:
        return record(_permute, [value], (self.order,))

    def put_back(self, whole: Value, part: Value) -> Value:
        return Permute(tuple(map(self.order.index, range(len(self.order))))).of(part)

    def strides(self, shape: Shape, strides: Shape) -> Shape:
        return tuple([strides[axis] for axis in self.order])


@op(first, saves=False, mixes=nothing)
def _expand(x: ops.Tensor, shape: Shape) -> ops.Tensor:
    return ops.broadcast(x, shape)


class Expand(View):
    __slots__ = ("shape",)

    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    def of_array(self, array: Array) -> Array:
        return array.reshape(self.shape) if array.size == math.prod(self.shape) else np.broadcast_to(array, self.shape)

    def of_value(self, value: Value) -> Value:
        return record(_expand, [value], (self.shape,))

    def put_back(self, whole: Value, part: Value) -> Value:
        if whole.spec.size != part.spec.size:
            raise RuntimeError("More than one element of this tensor refers to one place in memory. Clone it first.")
        return Reshape(whole.spec.shape).of(part)

    def strides(self, shape: Shape, strides: Shape) -> Shape:
        new = len(self.shape) - len(shape)
        return (0,) * new + tuple(s * (a == b) for s, a, b in zip(strides, shape, self.shape[new:], strict=True))


def along(x: ops.Tensor, axis: int, ids: ops.Tensor) -> ops.Tensor:
    """x[:, :, ids], with the ids, which have one axis, at `axis`."""
    return x[ids] if axis == 0 else x.transpose(0, axis)[ids].transpose(0, axis)


@op(first, saves=False)
def _windows(x: ops.Tensor, axis: int, size: int, step: int) -> ops.Tensor:
    count = (x.shape[axis] - size) // step + 1
    taken = along(x, axis, (ops.arange(count)[:, None] * step + ops.arange(size)).reshape(-1))
    taken = taken.reshape(*x.shape[:axis], count, size, *x.shape[axis + 1 :])
    return ops.permute(taken, [*range(axis + 1), *range(axis + 2, x.ndim + 1), axis + 1])


class Windows(View):
    """Stretches of an axis, which may overlap. A new last axis runs along each."""

    __slots__ = ("axis", "size", "step")

    def __init__(self, axis: int, size: int, step: int) -> None:
        self.axis, self.size, self.step = axis, size, step

    def of_array(self, array: Array) -> Array:
        every: Array = np.lib.stride_tricks.sliding_window_view(array, self.size, self.axis)
        return every[(*[slice(None)] * self.axis, slice(None, None, self.step))]

    def of_value(self, value: Value) -> Value:
        return record(_windows, [value], (self.axis, self.size, self.step))

    def put_back(self, whole: Value, part: Value) -> Value:
        raise NotCoveredError("Writing to the result of unfold", "Clone it first.")

    def strides(self, shape: Shape, strides: Shape) -> Shape:
        return (*strides[: self.axis], strides[self.axis] * self.step, *strides[self.axis + 1 :], strides[self.axis])


@op(first, saves=False)
def _sliced(x: ops.Tensor, *rest: Any) -> ops.Tensor:
    """Each start is a Python number, so a slice that moves from step to step needs only one plan."""
    *starts, cuts, axes = rest
    for start, (axis, length, step) in zip(starts, cuts, strict=True):
        if (at := known(start)) is not None or not length:
            x = narrow(x, axis, int(at or 0), length, step)
        elif length < x.shape[axis]:
            x = along(x, axis, ops.arange(length) * step + start)
    return reshaped(x, [1 if axis is None else x.shape[axis] for axis in axes])


@op(first, saves=False)
def _unsliced(whole: ops.Tensor, part: ops.Tensor, *rest: Any) -> ops.Tensor:
    *starts, cuts = rest
    lengths = {axis: length for axis, length, _ in cuts}
    part, inside = part.reshape(*[lengths.get(axis, n) for axis, n in enumerate(whole.shape)]), ops.full((), 1.0)
    for start, (axis, length, step) in zip(starts, cuts, strict=True):
        place = ops.arange(whole.shape[axis]) - start
        nearest = ops.minimum(ops.maximum(ops.floor((place + 0.5) / step), 0.0), length - 1.0)
        inside = inside * (nearest * step == place).reshape(-1, *[1] * (whole.ndim - 1 - axis))
        part = part if length == 1 else along(part, axis, nearest)
    return ops.where(inside, part, whole)


class Index(View):
    """The key has a whole number or a slice for each of the first axes, and None for a new one."""

    __slots__ = ("key",)

    def __init__(self, key: tuple[Any, ...]) -> None:
        self.key = key

    def of_array(self, array: Array) -> Array:
        return array[(*self.key, ...)]

    def _parts(self, shape: Shape) -> tuple[list[int], Cuts, tuple[int | None, ...]]:
        """Each cut's start, the cuts, and for each axis of the result the one that it was."""
        starts, cuts, axes, axis = [], [], list[int | None](), 0
        for part in self.key:
            if part is None:
                axes.append(None)
                continue
            if type(part) is int:
                starts.append(part % shape[axis])
                cuts.append((axis, 1, 1))
            else:
                axes.append(axis)
                if part.start is not None or part.stop is not None or part.step is not None:
                    taken = range(*part.indices(shape[axis]))
                    starts.append(taken.start)
                    cuts.append((axis, len(taken), taken.step))
            axis += 1
        return starts, tuple(cuts), (*axes, *range(axis, len(shape)))

    def of_value(self, value: Value) -> Value:
        starts, cuts, axes = self._parts(value.spec.shape)
        return record(_sliced, [value, *starts], (cuts, axes))

    def put_back(self, whole: Value, part: Value) -> Value:
        if part.spec.size == whole.spec.size:
            return Reshape(whole.spec.shape).of(part)
        starts, cuts, _ = self._parts(whole.spec.shape)
        if not part.spec.size:
            return record(_reshape, [whole], (whole.spec.shape,))
        return record(_unsliced, [whole, part, *starts], (cuts,))

    def strides(self, shape: Shape, strides: Shape) -> Shape:
        _, cuts, axes = self._parts(shape)
        steps = {axis: step for axis, _, step in cuts}
        return tuple([1 if axis is None else strides[axis] * steps.get(axis, 1) for axis in axes])


@op(first, saves=False, mixes=nothing)
def _detach(x: ops.Tensor) -> ops.Tensor:
    return ops.detach(x)


@op(first, mixes=nothing, saves=False)
def _overwritten(old: ops.Tensor, new: ops.Tensor) -> ops.Tensor:
    """New numbers with the old history, as a change under no_grad leaves them."""
    return ops.detach(new) + ops.where(ops.is_finite(old), old - ops.detach(old), 0.0)


def detached(value: Value) -> Value:
    if value.flags & TRACKED:
        value = record(_detach, [value])
        value.flags &= ~TRACKED
    return value


class Detach(View):
    def of(self, value: Value) -> Value:
        return detached(value)

    def put_back(self, whole: Value, part: Value) -> Value:
        if not whole.flags & TRACKED:
            return detached(part)
        grad, NOW.grad = NOW.grad, True
        value, NOW.grad = record(_overwritten, [whole, part]), grad
        return value


DETACH = Detach()


@op(first, saves=False, mixes=nothing)
def _leaf(x: ops.Tensor) -> ops.Tensor:
    return x


def new_history(value: Value, watch: Any) -> Value:
    """The same numbers, at which a gradient ends and is handed to the watch."""
    if not value.flags & DEFERRED:
        assert value.array is not None
        value = Value(value.spec, DEFERRED, None, (), value.array.copy())
    leaf = record(_leaf, [value])
    leaf.flags, leaf.watch = leaf.flags & TRACED | PENDING | DEFERRED | TRACKED, watch
    return leaf


class Leaf(View):
    """A tensor that was made with requires_grad=True is this view of its data."""

    __slots__ = ("watch",)

    def __init__(self, watch: Any) -> None:
        self.watch = watch

    def of(self, value: Value) -> Value:
        if value.flags & RESIDENT:
            value.flags |= WEIGHT
        return new_history(value, self.watch)

    def put_back(self, whole: Value, part: Value) -> Value:
        return detached(part)
