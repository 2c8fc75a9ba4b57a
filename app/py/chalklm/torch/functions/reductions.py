"""Sums and their kin, over some axes or all."""

from __future__ import annotations

import collections
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from chalklm import ops
from chalklm.ops.movement import along_last_axis, narrow
from chalklm.torch import dtypes
from chalklm.torch.engine.steps import Op, define, op
from chalklm.torch.engine.values import Rule, first, floating, truth
from chalklm.torch.errors import NotCoveredError
from chalklm.torch.functions import formulas
from chalklm.torch.functions.conversion import cast
from chalklm.torch.functions.indexing import gather
from chalklm.torch.functions.pointwise import maximum, minimum
from chalklm.torch.functions.shaping import flatten, reshape
from chalklm.torch.handle import Tensor, apply, axis_of, offer, public, sizes_of
from chalklm.torch.views import reshaped

Axes = tuple[int, ...]


def result_type(name: str, fields: str = "values indices") -> Any:
    """A named tuple that prints as PyTorch's do."""

    def shown(self: Any) -> str:
        lines = ",\n".join(f"{field}={value!r}" for field, value in self._asdict().items())
        return f"torch.return_types.{name}(\n{lines})"

    return type(name, (collections.namedtuple(name, fields),), {"__repr__": shown})


def _axes(x: Tensor, dim: Any) -> Axes:
    named = () if dim is None else sizes_of([dim])
    axes = {axis_of(each, x.ndim) for each in named}
    if len(axes) < len(named):
        raise RuntimeError(f"dim appears multiple times in the list of dims {list(named)}")
    return tuple(sorted(axes)) if named and x.ndim else tuple(range(x.ndim))


def _reduction(name: str, build: Callable[..., ops.Tensor], rule: Rule, **facts: Any) -> Op:
    """`build` takes (x, axes, *options), and keeps the axes."""

    def whole(x: ops.Tensor, axes: Axes, keep: bool, *options: Any) -> ops.Tensor:
        result = build(x, axes, *options)
        return result if keep else reshaped(result, [n for axis, n in enumerate(x.shape) if axis not in axes])

    return define(name, whole, rule, mixes=lambda count, axes, *_: axes, **facts)


def _counts(kinds: Any, options: Any) -> dtypes.dtype:
    return kinds[0].dtype if kinds[0].dtype.is_floating_point else dtypes.int64


def only_floats(kinds: Any, options: Any) -> dtypes.dtype:
    if not kinds[0].dtype.is_floating_point:
        raise RuntimeError(f"This needs a tensor of floating point dtype, not {kinds[0].dtype}. Use .float().")
    return kinds[0].dtype  # type: ignore[no-any-return]


def _count(x: ops.Tensor, axes: Axes) -> float:
    return float(math.prod(x.shape[axis] for axis in axes))


def _largest(x: ops.Tensor, axes: Axes) -> ops.Tensor:
    if not _count(x, axes):
        raise RuntimeError("A tensor with no elements has no largest or smallest.")
    return x.max(axes, True)


def _variance(x: ops.Tensor, axes: Axes, correction: float) -> ops.Tensor:
    centred = x - x.sum(axes, True) / _count(x, axes)
    squares, freedom = (centred * centred).sum(axes, True), _count(x, axes) - correction
    return squares / (freedom if freedom > 0 else ops.detach(squares) * 0.0)


def _log_sum_exp(x: ops.Tensor, axes: Axes) -> ops.Tensor:
    top = ops.detach(_largest(x, axes))
    top = ops.where(ops.is_finite(top), top, 0.0)
    return top + ops.log(ops.exp(x - top).sum(axes, True))


def _product(x: ops.Tensor, axes: Axes) -> ops.Tensor:
    """In halves, which keeps signs, zeros and their gradients exact."""
    if not _count(x, axes):
        return x.sum(axes, True) + 1.0
    for axis in axes:
        while (length := x.shape[axis]) > 1:
            pairs = narrow(x, axis, 0, length // 2) * narrow(x, axis, length // 2, length // 2)
            x = ops.concat([pairs, narrow(x, axis, length - 1, 1)], axis) if length % 2 else pairs
    return x


def norm_of(x: ops.Tensor, axes: Axes, p: float) -> ops.Tensor:
    size = x * formulas.sign(x)
    if p == 2:
        return formulas.root((x * x).sum(axes, True))
    if math.isinf(p):
        return _largest(size, axes) if p > 0 else -_largest(-size, axes)
    if p in (0, 1):
        return (size if p else x != 0.0).sum(axes, True)
    vanishes = (size == 0.0) * (p < 0)  # then so does the norm
    powers = formulas.power(ops.where(vanishes, 1.0, size), ops.full((), p)).sum(axes, True)
    return ops.where(vanishes.sum(axes, True), 0.0, formulas.power(powers, ops.full((), 1 / p)))


_SUM = _reduction("sum", lambda x, axes: x.sum(axes, True), _counts, saves=False)
_MEAN = _reduction("mean", lambda x, axes: x.sum(axes, True) / _count(x, axes), only_floats, saves=False)
_PROD = _reduction("prod", _product, _counts)
_AMAX = _reduction("amax", _largest, first)
_AMIN = _reduction("amin", lambda x, axes: -_largest(-x, axes), first)
_ANY = _reduction("any", lambda x, axes: (x != 0.0).sum(axes, True) > 0.0, truth)
_ALL = _reduction("all", lambda x, axes: (x == 0.0).sum(axes, True) == 0.0, truth)
_VAR = _reduction("var", _variance, only_floats)
_STD = _reduction("std", lambda x, axes, correction: formulas.root(_variance(x, axes, correction)), only_floats)
_NORM = _reduction("norm", norm_of, only_floats)
_LOGSUMEXP = _reduction("logsumexp", _log_sum_exp, floating)


def _reducing(made: Op) -> Callable[..., Tensor]:
    def reduce(
        input: Tensor,
        dim: Any = None,
        keepdim: bool = False,
        *,
        dtype: Any = None,
        axis: Any = None,
        keepdims: bool = False,
    ) -> Tensor:
        axes = _axes(input, dim if axis is None else axis)
        if dim == () and made in (_ANY, _ALL):
            axes = ()
        return cast(apply(made, (cast(input, dtype),), axes, keepdim or keepdims), dtype)

    reduce.__name__ = reduce.__qualname__ = made.name
    return public(reduce)


total, mean, amax, amin = map(_reducing, (_SUM, _MEAN, _AMAX, _AMIN))
for _made in (_PROD, _ANY, _ALL, _LOGSUMEXP):
    _reducing(_made)
offer("count_nonzero", lambda input, dim=None: total(input.ne(0), dim))
offer("nansum", lambda input, *given, **named: total(input.masked_fill(input.isnan(), 0), *given, **named))
offer("__contains__", lambda self, element: bool(self.eq(element).any()))


def _spread(made: Op) -> None:
    def spread(
        input: Tensor,
        dim: Any = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
        axis: Any = None,
        keepdims: bool = False,
    ) -> Tensor:
        dim, unbiased = (None, dim) if isinstance(dim, bool) else (dim if axis is None else axis, unbiased)
        correction = (unbiased is not False) if correction is None else correction
        return apply(made, (input,), _axes(input, dim), keepdim or keepdims, float(correction))

    offer(made.name, spread)


_spread(_VAR)
_spread(_STD)


@public
def norm(input: Tensor, p: Any = "fro", dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    if p == "nuc":
        raise NotCoveredError("The nuclear norm")
    return apply(_NORM, (cast(input, dtype),), _axes(input, dim), keepdim, 2.0 if p in ("fro", None) else float(p))


@op(
    lambda *_: dtypes.int64,
    host=lambda x, axis, keep, largest: (np.argmax if largest else np.argmin)(x, axis, keepdims=keep),
    mixes=lambda count, axis, *_: [axis],
)
def _arg_extreme(x: ops.Tensor, axis: int, keep: bool, largest: bool) -> ops.Tensor:
    _largest(x, (axis,))
    return reshaped(ops.argmax(x if largest else -x, axis), (*x.shape[:axis], *[1] * keep, *x.shape[axis + 1 :]))


def _extremes(name: str, whole: Callable[..., Tensor], pairwise: Callable[..., Tensor]) -> None:
    result = result_type(name)

    def place(input: Tensor, dim: int | None = None, keepdim: bool = False, *, axis: int | None = None) -> Tensor:
        if (dim := dim if axis is None else axis) is None or not input.ndim:
            return reshape(place(flatten(input), 0), [1] * input.ndim * keepdim)
        return apply(_arg_extreme, (input,), axis_of(dim, input.ndim), keepdim, name == "max")

    def extreme(
        input: Tensor, dim: Any = None, keepdim: bool = False, *, axis: Any = None, keepdims: bool = False
    ) -> Any:
        if (dim := dim if axis is None else axis) is None or isinstance(dim, Tensor):
            return whole(input) if dim is None else pairwise(input, dim)
        ids = place(input, dim, True)
        values = apply(_at, (input, ids), axis_of(dim, input.ndim)) if input.ndim else gather(input, 0, ids)
        return result(values, ids) if keepdim or keepdims else result(values.squeeze(dim), ids.squeeze(dim))

    offer(f"arg{name}", place)
    offer(name, extreme)


@op(first, mixes=lambda count, axis: [axis])
def _at(x: ops.Tensor, ids: ops.Tensor, axis: int) -> ops.Tensor:
    """One element along the axis, by ids that need no check."""
    return along_last_axis(lambda rows: ops.pick(rows, ids.transpose(axis, -1)[..., 0])[..., None], x, axis)


_extremes("max", amax, maximum)
_extremes("min", amin, minimum)


def _along(name: str, build: Callable[[ops.Tensor], ops.Tensor], rule: Rule) -> Callable[..., Tensor]:
    """An op on rows, which keeps the shape."""

    def rows(x: ops.Tensor, axis: int) -> ops.Tensor:
        return along_last_axis(build, x, axis) if x.ndim and x.size else reshaped(build(x[None]), ()) if x.size else x

    made = define(name, rows, rule, mixes=lambda count, axis: [axis])

    def compute(input: Tensor, dim: int, dtype: Any = None) -> Tensor:
        return cast(apply(made, (cast(input, dtype),), axis_of(dim, input.ndim)), dtype)

    compute.__name__ = compute.__qualname__ = name
    return public(compute)


def _running_product(x: ops.Tensor) -> ops.Tensor:
    """Each round multiplies by the products twice as far back."""
    reach = 1
    while reach < x.shape[-1]:
        x, reach = ops.concat([x[..., :reach], x[..., reach:] * x[..., :-reach]], -1), 2 * reach
    return x


softmax = _along("softmax", ops.softmax, only_floats)
log_softmax = _along("log_softmax", lambda x: x - ops.logsumexp(x), only_floats)
_along("cumsum", ops.cumsum, _counts)
_along("cumprod", _running_product, _counts)
