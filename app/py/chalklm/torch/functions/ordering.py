"""Sorting, searching and counting. The host works the order out, and only the values that it picks have gradients."""

from __future__ import annotations

from typing import Any

import numpy as np

from chalklm import ops
from chalklm.torch import dtypes
from chalklm.torch.engine.steps import op
from chalklm.torch.functions.creation import as_tensor
from chalklm.torch.functions.indexing import gather, is_traced
from chalklm.torch.functions.reductions import result_type
from chalklm.torch.functions.shaping import flatten, narrow, reshape
from chalklm.torch.handle import Tensor, apply, array_of, axis_of, from_array, function, offer, public

_Sorted, _Top, _Kth, _Median = map(result_type, ("sort", "topk", "kthvalue", "median"))
_Histogram = result_type("histogram", "hist bin_edges")


def _whole(numbers: Any) -> Tensor:
    return from_array(np.array(numbers, np.int64))


@op(lambda *_: dtypes.int64)
def _traced_order(x: ops.Tensor, axis: int, descending: bool) -> ops.Tensor:
    return ops.argsort(x, axis, descending)


@public
def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    axis = axis_of(dim, input.ndim)
    if is_traced(input):
        return apply(_traced_order, (input,), axis, descending)
    numbers = np.atleast_1d(array_of(input))
    if not descending:
        return _whole(np.argsort(numbers, axis, "stable").reshape(input.shape))
    from_end = np.flip(np.argsort(np.flip(numbers, axis), axis, "stable"), axis)  # keeps equals in their order
    return _whole((numbers.shape[axis] - 1 - from_end).reshape(input.shape))


@public
def sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    return _Sorted(gather(input, dim, ids := argsort(input, dim, descending)), ids)


@public
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    if not 0 <= k <= (input.size(dim) if input.ndim else 1):
        raise RuntimeError("selected index k out of range")
    ids = argsort(input, dim, largest)
    ids = narrow(ids, dim, 0, k).clone() if input.ndim else ids
    return _Top(gather(input, dim, ids), ids)


@public
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    if not 1 <= k <= (input.size(dim) if input.ndim else 1):
        raise RuntimeError("selected number k out of range")
    ids = narrow(argsort(input, dim), dim, k - 1, 1) if input.ndim else argsort(input, dim)
    values = gather(input, dim, ids)
    return _Kth(values, ids) if keepdim else _Kth(values.squeeze(dim), ids.squeeze(dim))


@public
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """Of two middle numbers, the lower."""
    if dim is None or not input.ndim:
        found = median(flatten(input), 0)
        return found.values if dim is None else found
    return _Median(*kthvalue(input, (input.size(dim) + 1) // 2, dim, keepdim))


@public
def quantile(input: Tensor, q: Any, dim: Any = None, keepdim: bool = False, *, interpolation: str = "linear") -> Any:
    """With several of q, theirs is the first axis."""
    q = as_tensor(q, input.dtype)
    if not q.eq(q.clamp(0, 1)).all():
        raise RuntimeError(f"quantile() q must be in the range [0, 1] but got {q.tolist()}")
    if dim is None or not input.ndim:
        found = quantile(flatten(input), q, 0, interpolation=interpolation)
        return found.reshape(*q.shape, *[1] * input.ndim * keepdim)
    rows = sort(input.movedim(dim, 0), 0).values  # NaN comes last
    ranks = q * (len(rows) - 1)
    below, above = ranks.detach().floor(), ranks.detach().ceil()
    ways = {"linear": ranks, "lower": below, "higher": above, "nearest": ranks.round(), "midpoint": (below + above) / 2}
    share = (ways[interpolation] - below).reshape(*q.shape, *[1] * (rows.ndim - 1))
    found = rows[below.long()].lerp(rows[above.long()], share).where(~rows[-1].isnan(), rows[-1])
    return found.unsqueeze(q.ndim + axis_of(dim, input.ndim)) if keepdim else found


@public
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    numbers = array_of(input)
    return tuple(map(_whole, np.nonzero(np.atleast_1d(numbers)))) if as_tuple else _whole(np.argwhere(numbers))


offer("argwhere", lambda input: nonzero(input))


@public
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    values, inverse, counts = np.unique(array_of(input), False, True, True, dim, equal_nan=False)
    places = reshape(_whole(inverse), input.shape if dim is None else -1)
    more = [places] * return_inverse + [_whole(counts)] * return_counts
    return (from_array(values), *more) if more else from_array(values)


@public
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    ids = array_of(input).astype(np.intp, casting="same_kind")
    if weights is None:
        return _whole(np.bincount(ids, None, minlength))
    kind = np.float32 if weights.dtype is dtypes.float32 else np.float64
    return from_array(np.bincount(ids, array_of(weights), minlength).astype(kind))


@public
def histogram(input: Tensor, bins: Any = 100, *, range: Any = None, weight: Any = None, density: bool = False) -> Any:
    edges, weights = (array_of(x) if isinstance(x, Tensor) else x for x in (bins, weight))
    with np.errstate(all="ignore"):
        found = np.histogram(array_of(input), edges, range, density, weights)
    return _Histogram(*(from_array(each.astype(input.dtype.numpy)) for each in found))


@public
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    return histogram(input, bins, range=None if min == max else (min, max)).hist  # type: ignore[no-any-return]


@function
def searchsorted(
    sorted_sequence: Tensor,
    input: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    rows = array_of(sorted_sequence if sorter is None else gather(sorted_sequence, -1, sorter))
    wanted, found = array_of(input), np.empty(np.shape(array_of(input)), np.int32 if out_int32 else np.int64)
    for row in np.ndindex(rows.shape[:-1]):
        found[row] = np.searchsorted(rows[row], wanted[row], "right" if right or side == "right" else "left")
    return from_array(found)


offer("bucketize", lambda input, boundaries, **options: searchsorted(boundaries, input, **options), as_method=False)


@function
def isin(elements: Any, test_elements: Any, *, assume_unique: bool = False, invert: bool = False) -> Tensor:
    return from_array(np.isin(array_of(elements), array_of(test_elements), invert=invert))
