"""Reading and writing by index. Indices come to the host, which checks them, since a GPU cannot refuse one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from chalklm import ops
from chalklm.graph import Array
from chalklm.torch import dtypes
from chalklm.torch.engine.steps import nothing, op
from chalklm.torch.engine.values import DEFERRED, LARGEST_WHOLE, TRACED, first
from chalklm.torch.errors import NotCoveredError
from chalklm.torch.functions.conversion import assign, cast, clone, copy_, in_place
from chalklm.torch.functions.pointwise import masked_fill
from chalklm.torch.functions.shaping import ALL, expand, flatten, movedim, reshape, shape_of, unsqueeze
from chalklm.torch.handle import Tensor, apply, array_of, axis_of, from_array, method, offer, public, sizes_of, viewed
from chalklm.torch.views import Index, reshaped

Axes = tuple[int, ...]


def is_traced(x: Tensor) -> bool:
    return bool(x._cell.current().flags & TRACED)


def checked(ids: Tensor, length: int, axis: int, from_end: bool = True) -> Tensor:
    """The ids, counted from the front."""
    if ids.dtype.family != dtypes.INTEGRAL:
        raise IndexError(f"tensors used as indices must be long, int or bool tensors, not {ids.dtype}")
    if is_traced(ids):
        return ids.where(ids > -1, ids + length) if from_end else ids
    numbers = array_of(ids)
    least, most = (numbers.min(), numbers.max()) if numbers.size else (0, -1)
    if most >= length or least < -length * from_end:
        wrong = most if most >= length else least
        raise IndexError(f"index {wrong} is out of bounds for dimension {axis} with size {length}")
    if not numbers.size:
        return ids
    if least < 0 or ids.dtype is not dtypes.int64 or ids._cell.value.flags & DEFERRED:
        return from_array(numbers.astype(np.int64) % length)
    return ids


def _as_rows(x: ops.Tensor, ids: Sequence[ops.Tensor], axes: Axes) -> tuple[ops.Tensor, ops.Tensor, list[int]]:
    """x with the indexed axes as one, first; each id's row there; and the order in which the axes were put."""
    order, rows = [*axes, *(axis for axis in range(x.ndim) if axis not in axes)], ids[0]
    for axis, each in zip(axes[1:], ids[1:], strict=True):
        rows = rows * float(x.shape[axis]) + each
    count = math.prod(x.shape[axis] for axis in axes)
    if count > LARGEST_WHOLE and x.node.op != "input":
        raise NotCoveredError(f"Indexing among more than {LARGEST_WHOLE:,} places on a device", "Use torch.gather.")
    x = x if order == sorted(order) else ops.permute(x, order)
    return reshaped(x, (count, *x.shape[len(axes) :])), rows, order


def _result_order(axes: Axes, id_axes: int, all_axes: int) -> list[int]:
    """The ids' own axes stand where the indexed ones did, if those were neighbours, and otherwise first."""
    before = axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
    return [*range(id_axes, id_axes + before), *range(id_axes), *range(id_axes + before, all_axes)]


def _numpy_key(ids: Sequence[Array], axes: Axes) -> tuple[Any, ...]:
    return tuple(ids[axes.index(axis)] if axis in axes else ALL for axis in range(axes[-1] + 1))


@op(first, mixes=nothing, host=lambda x, *rest: np.array(x[_numpy_key(rest[:-1], rest[-1])]))
def _index(x: ops.Tensor, *rest: Any) -> ops.Tensor:
    *ids, axes = rest
    table, rows, _ = _as_rows(x, ids, axes)
    taken = table[rows]
    order = _result_order(axes, rows.ndim, taken.ndim)
    return taken if order == sorted(order) else ops.permute(taken, order)


@op(first)
def _index_put(x: ops.Tensor, values: ops.Tensor, counted: ops.Tensor, *rest: Any) -> ops.Tensor:
    """Of the values that go to one place, only one is `counted`, unless they are to be added."""
    *ids, axes, accumulate = rest
    table, rows, order = _as_rows(x, ids, axes)
    shape = (*rows.shape, *table.shape[1:])
    shown = _result_order(axes, rows.ndim, len(shape))
    values = reshaped(values, values.shape[max(values.ndim - len(shape), 0) :])
    values = ops.permute(ops.broadcast(values, [shape[n] for n in shown]), [*map(shown.index, range(len(shape)))])
    if accumulate:
        table = table + ops.scatter(values, rows, table.shape[0])
    else:
        ones = [1] * (table.ndim - 1)
        counted = reshaped(ops.broadcast(counted, rows.shape), (*rows.shape, *ones))
        written = ops.scatter(ops.where(counted, values, 0.0), rows, table.shape[0])
        table = ops.where(ops.scatter(counted, rows, table.shape[0]), written, table)
    return ops.permute(reshaped(table, [x.shape[axis] for axis in order]), [*map(order.index, range(x.ndim))])


@op(first, mixes=lambda axes: [axes - 1])
def _pick(x: ops.Tensor, ids: ops.Tensor) -> ops.Tensor:
    return ops.pick(x, ids)


def _part(part: Any) -> Any:
    """A whole number, a slice, None, ... or a tensor."""
    if part is None or part is ... or type(part) in (int, slice):
        return part
    if isinstance(part, bool | np.bool_):
        raise NotCoveredError("Indexing with True or False")
    if isinstance(part, Tensor):
        whole = not part.ndim and part.dtype.family == dtypes.INTEGRAL and not is_traced(part)
        return part.item() if whole else part
    if isinstance(part, list | tuple | range | np.ndarray):
        return from_array(np.array(part, None if len(part) else np.int64))
    if not hasattr(part, "__index__"):
        raise IndexError(
            f"only integers, slices, ..., None and integer or boolean tensors are valid indices, not {part!r}"
        )
    return part.__index__()


def _split_key(x: Tensor, key: Any) -> tuple[Tensor, dict[int, Tensor]]:
    """The view that the key's numbers and slices make, and the key's tensors by their axes in that view."""
    if type(key) is list and len(key) < 32 and any(isinstance(part, list | tuple | slice | Tensor) for part in key):
        key = tuple(key)  # as PyTorch reads it
    parts, shape = [_part(part) for part in (key if isinstance(key, tuple) else (key,))], shape_of(x)
    widths = [
        (part.ndim if part.dtype is dtypes.boolean else 1) if isinstance(part, Tensor) else part not in (None, ...)
        for part in parts
    ]
    if (unnamed := len(shape) - sum(widths)) < 0:
        raise IndexError(f"too many indices for tensor of dimension {len(shape)}")
    basic, tensors, axis, kept = list[Any](), {}, 0, 0
    for part, width in zip(parts, widths, strict=True):
        if type(part) is int:
            if not -shape[axis] <= part < shape[axis]:
                raise IndexError(f"index {part} is out of bounds for dimension {axis} with size {shape[axis]}")
            basic.append(part)
        elif type(part) is slice:
            if part.step is not None and part.step <= 0:
                raise ValueError("step must be greater than zero")
            plain = type(part.start) in _BOUNDS and type(part.stop) in _BOUNDS and type(part.step) in _BOUNDS
            basic.append(part if plain else slice(*part.indices(shape[axis])))
            kept += 1
        elif part is None:
            basic.append(None)
            kept += 1
        else:
            if part is ...:
                width, unnamed = unnamed, 0
            else:
                tensors[kept] = part
            basic += [ALL] * width
            kept += width
        axis += width
    return (x if tensors and all(part is ALL for part in basic) else viewed(x, Index(tuple(basic)))), tensors


_BOUNDS = int, type(None)


def _ids(x: Tensor, tensors: dict[int, Tensor]) -> tuple[list[Tensor], Axes]:
    found, shape = {}, shape_of(x)
    for axis, each in tensors.items():
        if each.dtype is not dtypes.boolean:
            found[axis] = checked(each, shape[axis], axis)
        elif each.ndim:
            _check_mask(each, shape, axis)
            found |= dict(enumerate(map(from_array, np.nonzero(array_of(each))), axis))
        else:
            raise NotCoveredError("Indexing with True or False")
    return list(found.values()), tuple(found)


def _check_mask(mask: Tensor, shape: tuple[int, ...], axis: int) -> None:
    if shape_of(mask) != shape[axis : axis + mask.ndim]:
        raise IndexError(f"The shape of the mask {list(mask.shape)} does not match the indexed tensor {list(shape)}")


@method
def __getitem__(self: Tensor, key: Any) -> Tensor:
    parts, cuts = key if type(key) is tuple else (key,), []
    for part, length in zip(parts, self._cell.value.spec.shape, strict=False):  # plain slices are the commonest key
        if type(part) is slice and part.step is None:
            cuts.append(part if part.start is part.stop is None else slice(*part.indices(length)[:2]))
    if len(cuts) == len(parts):
        return viewed(self, Index(tuple(cuts)))
    x, tensors = _split_key(self, key)
    if not tensors:
        return x
    ids, axes = _ids(x, tensors)
    one_a_row = x.ndim == len(ids) == 2 and shape_of(ids[0]) == shape_of(ids[1]) == shape_of(x)[:1]
    if one_a_row and not is_traced(ids[0]) and np.array_equal(array_of(ids[0]), np.arange(len(x))):
        return apply(_pick, (x, ids[1]))
    return apply(_index, (x, *ids), axes)


@method
def __setitem__(self: Tensor, key: Any, value: Any) -> None:
    x, tensors = _split_key(self, key)
    if isinstance(value, Tensor):
        while value.ndim > x.ndim and len(value) == 1 and not tensors:
            value = value[0]
    elif not isinstance(value, int | float | np.number | np.bool_):
        raise TypeError(f"can't assign a {type(value).__name__} to a {self.type()}")
    if not tensors:
        if not _same_view(x, value):  # as it is at the end of `x[i] += y`
            copy_(x, value)
        return
    (axis, mask), *others = tensors.items()
    if not others and mask.dtype is dtypes.boolean and not (isinstance(value, Tensor) and value.ndim):
        _check_mask(mask, shape_of(x), axis)  # its numbers are not needed
        mask = reshape(mask, *mask.shape, *[1] * (x.ndim - axis - mask.ndim))
        assign(x, masked_fill(x, mask, value)._cell.value)
    else:
        assign(x, _put(x, *_ids(x, tensors), value)._cell.value)


def _same_view(a: Tensor, b: Any) -> bool:
    if not isinstance(b, Tensor) or b._cell.source is not a._cell.source or type(b._cell.view) is not Index:
        return False
    return bool(b._cell.view.key == a._cell.view.key)  # type: ignore[attr-defined]


def _put(x: Tensor, ids: Sequence[Tensor], axes: Axes, values: Any, accumulate: bool = False) -> Tensor:
    if not all(each.numel() for each in ids):
        return clone(x)
    counted: Any = 1.0
    if not accumulate and not any(map(is_traced, ids)):
        rows = np.ravel_multi_index(np.broadcast_arrays(*map(array_of, ids)), [shape_of(x)[axis] for axis in axes])
        last = np.zeros(np.size(rows), bool)
        last[-1 - np.unique(np.ravel(rows)[::-1], return_index=True)[1]] = True
        counted = from_array(last.reshape(np.shape(rows)))
    values = cast(values, x.dtype) if isinstance(values, Tensor) else x.dtype.numpy.type(values).item()
    return apply(_index_put, (x, values, counted, *ids), axes, accumulate)


def _with_form_in_place(compute: Any) -> Any:
    offer(f"{compute.__name__}_", in_place(public(compute)))
    return compute


@_with_form_in_place
def index_put(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
    return _put(input, *_ids(input, dict(enumerate(indices))), values, accumulate)


def _along(input: Tensor, dim: int, index: Tensor) -> tuple[Tensor, list[Tensor], Axes]:
    """For ids along one axis."""
    x, axis = input if input.ndim else reshape(input, 1), axis_of(dim, input.ndim)
    return x, [checked(flatten(index), x.shape[axis], axis)], (axis,)


@public
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    x, ids, axes = _along(input, dim, index)
    taken = apply(_index, (x, *ids), axes)
    return taken if input.ndim else reshape(taken, ())


def _like(result: Tensor, input: Tensor) -> Tensor:
    return result if input.ndim else clone(reshape(result, ()))


@_with_form_in_place
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
    return _like(_put(*_along(input, dim, index), source if alpha == 1 else source * alpha, True), input)


@_with_form_in_place
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return _like(_put(*_along(input, dim, index), source), input)


@_with_form_in_place
def index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    return _like(_put(*_along(input, dim, index), value), input)


def _grid(input: Tensor, dim: int, index: Tensor) -> tuple[Tensor, list[Tensor], Axes]:
    """For an id at each element, whose other coordinates are its own."""
    x, index = (each if each.ndim else reshape(each, 1) for each in (input, index))
    axis = axis_of(dim, x.ndim)
    if index.ndim != x.ndim or any(
        a > b and n != axis for n, (a, b) in enumerate(zip(index.shape, x.shape, strict=True))
    ):
        raise RuntimeError(f"An index of size {list(index.shape)} does not fit a tensor of size {list(x.shape)}")
    ids = [from_array(each) for each in np.indices(index.shape, np.int64, sparse=True)]
    ids[axis] = checked(index, x.shape[axis], axis, from_end=False)
    return x, ids, tuple(range(x.ndim))


@public
def gather(input: Tensor, dim: int, index: Tensor) -> Tensor:
    if not index.numel():
        return from_array(np.zeros(index.shape, input.dtype.numpy))
    x, ids, axes = _grid(input, dim, index)
    axis = axis_of(dim, x.ndim)
    if shape_of(index) == (*x.shape[:axis], 1, *x.shape[axis + 1 :]):
        return unsqueeze(apply(_pick, (movedim(x, axis, -1), ids[axis].squeeze(axis))), axis)
    return reshape(apply(_index, (x, *ids), axes), index.shape)


def _scattered(input: Tensor, dim: int, index: Tensor, src: Any, accumulate: bool) -> Tensor:
    if not index.numel():
        return clone(input)
    if isinstance(src, Tensor) and src.ndim:
        src = src[tuple(map(slice, index.shape))]
    return _like(_put(*_grid(input, dim, index), src, accumulate), input)


@_with_form_in_place
def scatter(
    input: Tensor, dim: int, index: Tensor, src: Any = None, *, value: Any = None, reduce: Any = None
) -> Tensor:
    if reduce not in (None, "add"):
        raise NotCoveredError(f"scatter with reduce={reduce!r}")
    return _scattered(input, dim, index, value if src is None else src, bool(reduce))


@_with_form_in_place
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return _scattered(input, dim, index, src, True)


@public
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    if dim is None:
        return flatten(input)[flatten(indices)]
    axis = axis_of(dim, input.ndim)
    shape = [max(pair) for pair in zip(input.shape, indices.shape, strict=True)]
    shape[axis] = -1
    return gather(expand(input, shape), axis, checked(expand(indices, shape), input.shape[axis], axis))


@public
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    shape = np.broadcast_shapes(input.shape, mask.shape)
    return flatten(expand(input, shape))[flatten(expand(mask, shape))]


offer("take", lambda input, index: clone(flatten(input)[index]))


@public
def flip(input: Tensor, *axes: Any, dims: Any = None) -> Tensor:
    for dim in sizes_of(axes if dims is None else [dims]) if input.ndim else ():
        input = index_select(input, dim, from_array(np.arange(input.size(dim) - 1, -1, -1, dtype=np.int64)))
    return clone(input)


offer("__reversed__", lambda self: flip(self, 0), as_function=False)


@public
def repeat_interleave(input: Tensor, repeats: Any, dim: int | None = None, *, output_size: Any = None) -> Tensor:
    x, axis = (flatten(input), 0) if dim is None else (input, axis_of(dim, input.ndim))
    if isinstance(repeats, Tensor):
        counts = array_of(repeats).astype(np.intp)
        return index_select(x, axis, from_array(np.repeat(np.arange(x.shape[axis], dtype=np.int64), counts)))
    spread = expand(unsqueeze(x, axis + 1), *x.shape[: axis + 1], repeats, *x.shape[axis + 1 :])
    return flatten(clone(spread), axis, axis + 1)


def _diagonal_ids(rows: int, columns: int, offset: int) -> tuple[Tensor, Tensor]:
    along = np.arange(max(-offset, 0), min(rows, columns - offset), dtype=np.int64)
    return from_array(along), from_array(along + offset)


@public
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    if input.ndim == 2:
        return input[_diagonal_ids(*input.shape, diagonal)]  # type: ignore[call-arg]
    side = len(input) + abs(diagonal)
    return index_put(input.new_zeros(side, side), _diagonal_ids(side, side, diagonal), input)  # type: ignore[no-any-return]


offer("trace", lambda input: diag(input).sum())


@method
def fill_diagonal_(self: Tensor, fill_value: float) -> Tensor:
    self[(from_array(np.arange(min(self.shape), dtype=np.int64)),) * self.ndim] = fill_value
    return self


def _corner(make: Any) -> Any:
    def indices(row: int, col: int, offset: int = 0, *, dtype: Any = dtypes.int64, device: Any = None) -> Tensor:
        return from_array(np.array(make(row, offset, col), dtype.numpy))

    return indices


offer("tril_indices", _corner(np.tril_indices), as_method=False)
offer("triu_indices", _corner(np.triu_indices), as_method=False)
