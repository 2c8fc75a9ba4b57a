"""Views of a tensor, and tensors that are put together from others."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from chalklm import ops
from chalklm.torch import dtypes
from chalklm.torch.cells import contiguous_strides
from chalklm.torch.engine.steps import op
from chalklm.torch.engine.values import TRACED, Spec
from chalklm.torch.errors import NotCoveredError
from chalklm.torch.functions.conversion import cast, clone
from chalklm.torch.handle import (
    Tensor,
    apply,
    array_of,
    axis_of,
    from_array,
    function,
    method,
    offer,
    public,
    sizes_of,
    viewed,
)
from chalklm.torch.views import Expand, Index, Permute, Reshape, Windows, reshaped, strides_as

ALL = slice(None)


def shape_of(x: Tensor) -> tuple[int, ...]:
    return x._cell.value.spec.shape


@method
def size(self: Tensor, dim: int | None = None) -> Any:
    spec = self._cell.value.spec
    return spec.sizes if dim is None else spec.shape[axis_of(dim, len(spec.shape))]


@method
def stride(self: Tensor, dim: int | None = None) -> Any:
    return self._cell.strides() if dim is None else self._cell.strides()[dim]


offer("numel nelement", lambda input: input._cell.value.spec.size)
offer("nbytes", property(lambda self: self.numel() * self.dtype.itemsize), as_function=False)
offer("dim ndimension", lambda self: self.ndim, as_function=False)


@method
def is_contiguous(self: Tensor, memory_format: Any = None) -> bool:
    shape, strides = shape_of(self), self._cell.strides()
    usual = contiguous_strides(shape)
    return (
        strides == usual or 0 in shape or all(a == b or n == 1 for a, b, n in zip(strides, usual, shape, strict=True))
    )


@method
def contiguous(self: Tensor, memory_format: Any = None) -> Tensor:
    return self if is_contiguous(self) else clone(self)


def _resolved(spec: Spec, given: Sequence[Any]) -> tuple[int, ...]:
    shape = sizes = sizes_of(given)
    if -1 in sizes and (rest := -math.prod(sizes)) > 0 and sizes.count(-1) == 1:
        shape = tuple([spec.size // rest if n == -1 else n for n in sizes])
    if math.prod(shape) != spec.size or min(shape, default=0) < 0:
        raise RuntimeError(f"shape '{list(sizes)}' is invalid for input of size {spec.size}")
    return shape


def _can_view(x: Tensor, shape: tuple[int, ...]) -> bool:
    cell = x._cell
    if cell.source is None and cell.value.array is None:
        return True
    return strides_as(cell.value.spec.shape, cell.strides(), shape) is not None


@method
def view(self: Tensor, *shape: Any) -> Tensor:
    if shape and isinstance(shape[0], dtypes.dtype):
        raise NotCoveredError("Tensor.view(dtype)")
    if not _can_view(self, sizes := _resolved(self._cell.value.spec, shape)):
        raise RuntimeError(
            "view size is not compatible with input tensor's size and stride (at least one dimension spans across "
            "two contiguous subspaces). Use .reshape(...) instead."
        )
    return viewed(self, Reshape(sizes))


@public
def reshape(input: Tensor, *sizes: Any, shape: Any = None) -> Tensor:
    sizes = _resolved(input._cell.value.spec, sizes if shape is None else shape)
    return viewed(input if _can_view(input, sizes) else clone(input), Reshape(sizes))


offer("view_as", lambda self, other: view(self, other.shape), as_function=False)
offer("reshape_as", lambda self, other: reshape(self, other.shape), as_function=False)
offer("ravel", lambda input: reshape(input, -1))


@public
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    shape = shape_of(input)
    start, end = axis_of(start_dim, len(shape)), axis_of(end_dim, len(shape)) + 1
    if start >= end:
        raise RuntimeError("flatten() has invalid args: start_dim cannot come after end_dim")
    return reshape(input, *shape[:start], math.prod(shape[start:end]), *shape[end:])


@public
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    shape, axis = shape_of(input), axis_of(dim, input.ndim)
    return view(input, *shape[:axis], *_resolved(Spec((shape[axis],), input.dtype), [sizes]), *shape[axis + 1 :])


@public
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    shape = shape_of(input)
    axis = axis_of(dim, len(shape) + 1)
    return viewed(input, Reshape((*shape[:axis], 1, *shape[axis:])))


@public
def squeeze(input: Tensor, dim: Any = None) -> Tensor:
    shape = shape_of(input)
    axes = range(len(shape)) if dim is None else [axis_of(each, len(shape)) for each in sizes_of([dim])]
    return viewed(input, Reshape(tuple([n for axis, n in enumerate(shape) if n != 1 or axis not in axes])))


@public
def permute(input: Tensor, *order: Any, dims: Any = None) -> Tensor:
    order = tuple([axis_of(axis, input.ndim) for axis in sizes_of(order if dims is None else dims)])
    if sorted(order) != list(range(input.ndim)):
        raise RuntimeError(f"permute: the order {order} must name each of the tensor's {input.ndim} dimensions once")
    return viewed(input, Permute(order))


def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    order = list(range(axes := len(input._cell.value.spec.shape)))
    a, b = axis_of(dim0, axes), axis_of(dim1, axes)
    if axes:
        order[a], order[b] = b, a
    return viewed(input, Permute(tuple(order)))


@public
def t(input: Tensor) -> Tensor:
    if input.ndim > 2:
        raise RuntimeError(f"t() expects a tensor with <= 2 dimensions, but self is {input.ndim}D")
    return transpose(input, 0, -1)


def movedim(input: Tensor, source: Any, destination: Any) -> Tensor:
    sources, places = ([axis_of(axis, input.ndim) for axis in sizes_of([x])] for x in (source, destination))
    order = [axis for axis in range(input.ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)) if input.ndim else ():
        order.insert(place, axis)
    return permute(input, order)


offer("transpose swapaxes swapdims", transpose)
offer("movedim moveaxis", movedim)
offer("T", property(lambda self: permute(self, [*range(self.ndim)][::-1])), as_function=False)
offer("mT", property(lambda self: transpose(self, -2, -1)), as_function=False)


def _becoming(change: Any) -> Any:
    def in_place(self: Tensor, *given: Any, **named: Any) -> Tensor:
        if self.requires_grad and self.is_leaf:
            self.data = change(self.data, *given, **named)
        else:
            self._cell = change(self, *given, **named)._cell
        return self

    return in_place


for _change in (squeeze, unsqueeze, transpose, t):
    offer(f"{_change.__name__}_", _becoming(_change))


@method
def expand(self: Tensor, *sizes: Any) -> Tensor:
    sizes, shape = sizes_of(sizes), shape_of(self)
    own = (1,) * (len(sizes) - len(shape)) + shape
    if len(own) != len(sizes) or any(
        want not in (-1, have) and have != 1 for have, want in zip(own, sizes, strict=True)
    ):
        raise RuntimeError(f"A tensor of size {list(shape)} cannot be expanded to {list(sizes)}")
    return viewed(self, Expand(tuple([have if want == -1 else want for have, want in zip(own, sizes, strict=True)])))


offer("expand_as", lambda self, other: expand(self, other.shape), as_function=False)
offer("broadcast_to", lambda input, size: expand(input, size))


@function
def broadcast_shapes(*shapes: Any) -> dtypes.Size:
    return dtypes.Size(np.broadcast_shapes(*shapes))


@function
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    shape = broadcast_shapes(*map(shape_of, tensors))
    return tuple(expand(each, shape) for each in tensors)


@function
def meshgrid(*tensors: Any, indexing: str = "ij") -> tuple[Tensor, ...]:
    tensors = tuple(tensors[0]) if isinstance(tensors[0], list | tuple) else tensors
    axes = [1, 0, *range(2, len(tensors))] if indexing == "xy" and len(tensors) > 1 else range(len(tensors))
    shapes = ([-1 if axis == own else 1 for axis in range(len(tensors))] for own in axes)
    return broadcast_tensors(*map(reshape, tensors, shapes))


@public
def narrow(input: Tensor, dim: int, start: Any, length: int) -> Tensor:
    whole = shape_of(input)[axis := axis_of(dim, input.ndim)]
    start = int(start) + whole * (int(start) < 0)
    if not 0 <= start <= start + length <= whole:
        raise RuntimeError(f"start ({start}) + length ({length}) exceeds dimension size ({whole}).")
    return viewed(input, Index((*[ALL] * axis, slice(start, start + length))))


@method
def unfold(self: Tensor, dimension: int, size: int, step: int) -> Tensor:
    if not self.ndim:
        return narrow(reshape(self, 1), 0, 0, size)
    axis = axis_of(dimension, self.ndim)
    if step < 1 or not 0 <= size <= shape_of(self)[axis]:
        raise RuntimeError(f"unfold needs a step above 0, and a size that fits dimension {dimension} of {self.shape}")
    return viewed(self, Windows(axis, size, step))


@public
def select(input: Tensor, dim: int, index: int) -> Tensor:
    return input[(*[ALL] * axis_of(dim, input.ndim), index)]


@public
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    return tuple(select(input, dim, n) for n in range(size(input, dim)))


@method
def __iter__(self: Tensor) -> Iterator[Tensor]:
    return (viewed(self, Index((n,))) for n in range(len(self)))


@public
def split(tensor: Tensor, split_size: Any, dim: int = 0) -> tuple[Tensor, ...]:
    whole = shape_of(tensor)[axis := axis_of(dim, tensor.ndim)]
    if isinstance(split_size, list | tuple):
        if sum(split_size) != whole:
            raise RuntimeError(f"split expects sizes that add up to {whole}, but got {list(split_size)}")
        ends = [0, *itertools.accumulate(split_size)]
    else:
        ends = [*range(0, whole or 1, split_size or 1), whole]
    return tuple([viewed(tensor, Index((*[ALL] * axis, slice(*pair)))) for pair in itertools.pairwise(ends)])


@public
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    return split(input, -(-size(input, dim) // chunks) or [0] * chunks, dim)


def _joined(kinds: Any, options: Any) -> dtypes.dtype:
    return dtypes.promoted((kind.dtype, 0) for kind in kinds)


@op(_joined, host=lambda *given: np.concatenate(given[:-1], given[-1]), mixes=lambda axes, axis: [axis], saves=False)
def _cat(*given: Any) -> ops.Tensor:
    return ops.concat(given[:-1], given[-1])


@op(_joined, host=lambda *given: np.stack(given[:-1], given[-1]), mixes=lambda axes, axis: [], saves=False)
def _stack(*given: Any) -> ops.Tensor:
    *parts, axis = given
    if len({part.shape for part in parts}) > 1:
        raise RuntimeError(f"stack expects each tensor to be equal size, but got {[list(x.shape) for x in parts[:9]]}")
    return ops.concat([reshaped(x, (*x.shape[:axis], 1, *x.shape[axis:])) for x in parts], axis)


def _listed(tensors: Any, name: str) -> Sequence[Tensor]:
    if not isinstance(tensors, list | tuple) or not tensors or not all([isinstance(x, Tensor) for x in tensors]):  # noqa: C419
        raise TypeError(f"torch.{name} expects a list or tuple of one or more Tensors")
    return tensors


def cat(tensors: Sequence[Tensor], dim: int = 0, *, axis: int | None = None) -> Tensor:
    parts = [x for x in _listed(tensors, "cat") if shape_of(x) != (0,)] or tensors[:1]
    if not parts[0].ndim:
        raise RuntimeError("zero-dimensional tensor cannot be concatenated. Use torch.stack.")
    at = axis_of(dim if axis is None else axis, parts[0].ndim)
    parts = [x for x in parts if shape_of(x)[at : at + 1] != (0,)] or parts[:1]
    if parts[0].dtype is dtypes.int64:  # tokens belong on the host, and a loop that adds to them waits for each
        parts = [on_host(x) if x.dtype is dtypes.int64 else x for x in parts]
    result = apply(_cat, parts, at)
    return result if len(parts) == len(tensors) else cast(result, _joined(tensors, ()))


def on_host(whole_numbers: Tensor) -> Tensor:
    value = whole_numbers._cell.current()
    if value.array is not None or value.flags & TRACED:
        return whole_numbers
    return from_array(array_of(whole_numbers).copy())


@function
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    return apply(_stack, _listed(tensors, "stack"), axis_of(dim, tensors[0].ndim + 1))


def _at_least(axes: int, x: Tensor) -> Tensor:
    return reshape(x, *[1] * (axes - x.ndim), *x.shape) if x.ndim < axes else x


offer("cat concat concatenate", cat, as_method=False)
offer("vstack", lambda tensors: cat([_at_least(2, x) for x in tensors]), as_method=False)
offer("hstack", lambda tensors: cat([_at_least(1, x) for x in tensors], int(tensors[0].ndim > 1)), as_method=False)


@method
def repeat(self: Tensor, *repeats: Any) -> Tensor:
    if len(counts := sizes_of(repeats)) < self.ndim:
        raise RuntimeError("Number of dimensions of repeat dims can not be smaller than number of dimensions of tensor")
    pairs = list(zip(counts, shape_of(_at_least(len(counts), self)), strict=True))
    spread = expand(reshape(self, [n for _, length in pairs for n in (1, length)]), [n for pair in pairs for n in pair])
    return reshape(clone(spread), list(map(math.prod, pairs)))


@public
def tile(input: Tensor, *dims: Any) -> Tensor:
    counts = sizes_of(dims)
    return repeat(input, *[1] * (input.ndim - len(counts)), *counts)


@public
def roll(input: Tensor, shifts: Any, dims: Any = None) -> Tensor:
    if dims is None or dims == ():
        return reshape(roll(flatten(input), shifts, 0), input.shape)
    for shift, dim in zip(sizes_of([shifts]), sizes_of([dims]), strict=True):
        length = size(input, dim)
        input = cat(split(input, [length - shift % (length or 1), shift % (length or 1)], dim)[::-1], dim)
    return input
