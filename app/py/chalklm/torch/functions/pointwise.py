"""Functions that treat each element alone, with their operators and their forms in place."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from chalklm import ops
from chalklm.ops import where as choose
from chalklm.ops.activations import erf
from chalklm.torch import dtypes
from chalklm.torch.engine.steps import Op, define, nothing, op
from chalklm.torch.engine.values import Rule, first, floating, promoted, truth
from chalklm.torch.functions import formulas
from chalklm.torch.functions.conversion import cast, clone, in_place
from chalklm.torch.functions.formulas import at_most, magnitude
from chalklm.torch.handle import NUMBERS, Tensor, apply, array_of, from_array, function, method, offer, public

Function = Callable[..., Tensor]


def each(name: str, build: Callable[..., ops.Tensor], rule: Rule = promoted, host: Any = None, **facts: Any) -> Op:
    return define(name, build, rule, host=host, mixes=nothing, **facts)


def _offer(names: str, compute: Function) -> Function:
    compute.__name__ = compute.__qualname__ = names.split()[0]
    offer(names, compute)
    offer(" ".join(f"{name}_" for name in names.split()), in_place(compute))
    return compute


def unary(names: str, build: Callable[..., ops.Tensor], rule: Rule = floating, host: Any = None) -> Function:
    made = each(names.split()[0], build, rule, host)
    return _offer(names, lambda input: apply(made, (input,)))


def binary(names: str, build: Callable[..., ops.Tensor], rule: Rule = promoted, host: Any = None) -> Function:
    made = each(names.split()[0], build, rule, host)
    return _offer(names, lambda input, other: apply(made, (input, other)))


def _not_bools(kinds: Any, options: Any) -> dtypes.dtype:
    if (kind := promoted(kinds)) is dtypes.boolean:
        raise RuntimeError("`-` is not supported on bool tensors. To invert a mask, use `~`.")
    return kind


neg = unary("neg negative", lambda x: -x, _not_bools, np.negative)
absolute = unary("abs absolute", lambda x: choose(x == 0.0, 0.0, magnitude(x)), first, np.abs)
unary("sign sgn", formulas.sign, first)
unary("square", lambda x: x * x, lambda kinds, _: promoted([*kinds, int]))
unary("reciprocal", lambda x: 1.0 / x)
unary("sqrt", ops.sqrt)
unary("rsqrt", lambda x: 1.0 / ops.sqrt(x))
unary("exp", ops.exp)
unary("exp2", lambda x: ops.exp(x * math.log(2)))
unary("expm1", formulas.expm1)
unary("log", ops.log)
unary("log2", functools.partial(formulas.in_base, 2), host=lambda x: np.log2(x, dtype=np.float64))
unary("log10", functools.partial(formulas.in_base, 10), host=lambda x: np.log10(x, dtype=np.float64))
unary("log1p", formulas.log1p)
unary("sin", ops.sin)
unary("cos", ops.cos)
unary("tan", formulas.tangent)
unary("sinh", lambda x: (formulas.expm1(x) - formulas.expm1(-x)) * 0.5)
unary("cosh", lambda x: (ops.exp(x) + ops.exp(-x)) * 0.5)
tanh = unary("tanh", ops.tanh)
sigmoid = unary("sigmoid", formulas.sigmoid)
relu = unary("relu", ops.relu, first)
unary("erf", erf)
unary("floor", ops.floor, first)
unary("ceil", lambda x: 0.0 - ops.floor(-x), first)
unary("trunc fix", formulas.truncated, first)
unary("frac", lambda x: x - formulas.truncated(x), first)
unary("isfinite", ops.is_finite, truth, np.isfinite)
unary("isinf", formulas.is_infinite, truth, np.isinf)
unary("isneginf", lambda x: formulas.is_infinite(x) * (x < 0.0), truth)
isnan = unary("isnan", formulas.is_nan, truth, np.isnan)
logical_not = unary("logical_not", lambda x: x == 0.0, truth, np.logical_not)

ADD = each("add", lambda a, b: a + b, host=np.add, saves=False)
SUB = each("sub", lambda a, b: a - b, _not_bools, np.subtract, saves=False)
MUL = each("mul", lambda a, b: a * b, host=np.multiply)
DIV = each("div", lambda a, b: a / b, floating, np.true_divide)
_offer("mul multiply", lambda input, other: apply(MUL, (input, other)))
floor_divide = binary("floor_divide", formulas.floor_quotient, host=np.floor_divide)
remainder = binary("remainder", lambda a, b: a - b * formulas.floor_quotient(a, b), host=np.remainder)
binary("fmod", lambda a, b: a - b * formulas.truncated_quotient(a, b), host=np.fmod)
maximum = binary("maximum", formulas.larger, host=np.maximum)
minimum = binary("minimum", lambda a, b: -formulas.larger(-a, -b), host=np.minimum)
binary(
    "logaddexp", lambda a, b: formulas.larger(a, b) + formulas.log1p(ops.exp(-ops.absolute(a - b) * (a != b))), floating
)
binary("xlogy", lambda a, b: a * ops.log(choose((a == 0.0) * at_most(b, 0.0 * a), 1.0, b)), floating)
eq = binary("eq", lambda a, b: a == b, truth, np.equal)
ne = binary("ne not_equal", lambda a, b: a != b, truth, np.not_equal)
lt = binary("lt less", lambda a, b: a < b, truth, np.less)
gt = binary("gt greater", lambda a, b: a > b, truth, np.greater)
le = binary("le less_equal", at_most, truth, np.less_equal)
ge = binary("ge greater_equal", lambda a, b: at_most(b, a), truth, np.greater_equal)
logical_and = binary("logical_and", lambda a, b: (a != 0.0) * (b != 0.0), truth, np.logical_and)
logical_or = binary("logical_or", lambda a, b: ops.maximum(a != 0.0, b != 0.0), truth, np.logical_or)
logical_xor = binary("logical_xor", lambda a, b: (a != 0.0) != (b != 0.0), truth, np.logical_xor)

_TRUNCATED = each("div_trunc", formulas.truncated_quotient)
_FIXED_POWER = each("fixed_pow", formulas.fixed_power, promoted)
_POWER = each("pow", formulas.power, promoted, np.power)
_ROUND = each("round", lambda x, scale: formulas.rounded(x * scale) / scale, first)
_AT_LEAST = each("clamp_min", lambda x, least: choose(x < least, least, x))
_AT_MOST = each("clamp_max", lambda x, most: choose(x > most, most, x))
WHERE = each("where", choose, lambda kinds, _: promoted(kinds[1:]), np.where)

_offer("add", lambda input, other, *, alpha=1: apply(ADD, (input, other if alpha == 1 else other * alpha)))
_offer("sub subtract", lambda input, other, *, alpha=1: apply(SUB, (input, other if alpha == 1 else other * alpha)))
_offer("addcmul", lambda input, tensor1, tensor2, *, value=1: input + value * tensor1 * tensor2)
_offer("addcdiv", lambda input, tensor1, tensor2, *, value=1: input + value * tensor1 / tensor2)
_offer("lerp", lambda input, end, weight: input + weight * (end - input))
_offer("round", lambda input, *, decimals=0: apply(_ROUND, (input,), 10.0**decimals))
_offer("clamp_min", lambda input, min: apply(_AT_LEAST, (input, min)))
_offer("clamp_max", lambda input, max: apply(_AT_MOST, (input, max)))


def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode not in (None, "floor", "trunc"):
        raise RuntimeError(f"div expected rounding_mode to be None, 'trunc' or 'floor', but found {rounding_mode!r}")
    if rounding_mode == "floor":
        return floor_divide(input, other)
    return apply(_TRUNCATED if rounding_mode else DIV, (input, other))


def power(input: Any, exponent: Any) -> Tensor:
    if isinstance(input, Tensor) and input.dtype.is_floating_point:
        if type(exponent) in NUMBERS and (exponent in (0.5, -0.5) or exponent in range(-8, 9)):
            return apply(_FIXED_POWER, (input,), float(exponent))
        return apply(_POWER, (input, exponent))
    if any(x.dtype.is_floating_point if isinstance(x, Tensor) else isinstance(x, float) for x in (input, exponent)):
        return apply(_POWER, (input, exponent))
    if type(exponent) is int and exponent < 0:
        raise RuntimeError("Integers to negative integer powers are not allowed.")
    return _exactly(lambda a, b: np.power(a, np.abs(b)) * ((b >= 0) | (np.abs(a) == 1)), input, exponent)


def _exactly(compute: Any, *operands: Any) -> Tensor:
    """For whole numbers, on the host."""
    return from_array(compute(*(array_of(x) if isinstance(x, Tensor) else x for x in operands)))


def clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if min is None and max is None:
        raise RuntimeError("torch.clamp: At least one of 'min' or 'max' must not be None")
    input = input if min is None else apply(_AT_LEAST, (input, min))
    return input if max is None else apply(_AT_MOST, (input, max))


def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    if mask.dtype is not dtypes.boolean:
        raise RuntimeError(f"masked_fill only supports boolean masks, but got mask with dtype {mask.dtype}")
    return cast(apply(WHERE, (mask, value, input)), input.dtype)


def nan_to_num(input: Tensor, nan: float | None = 0.0, posinf: Any = None, neginf: Any = None) -> Tensor:
    if not input.dtype.is_floating_point:
        return clone(input)
    largest = dtypes.finfo(input.dtype).max
    input = masked_fill(input, eq(input, math.inf), largest if posinf is None else posinf)
    input = masked_fill(input, eq(input, -math.inf), -largest if neginf is None else neginf)
    return masked_fill(input, isnan(input), nan or 0.0)


_offer("div divide true_divide", div)
_offer("pow", power)
_offer("clamp clip", clamp)
_offer("masked_fill", masked_fill)
_offer("nan_to_num", nan_to_num)


@function
def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    if condition.dtype is not dtypes.boolean:
        raise RuntimeError(f"where expected condition to be a boolean tensor, but got {condition.dtype}")
    return apply(WHERE, (condition, input, other))


@method
def _where(self: Tensor, condition: Tensor, other: Any) -> Tensor:
    return where(condition, self, other)  # type: ignore[no-any-return]


@public
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    return from_array(np.isclose(array_of(input), array_of(other), rtol, atol, equal_nan))


@public
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    return bool(array_of(isclose(input, other, rtol, atol, equal_nan)).all())


@public
def equal(input: Tensor, other: Tensor) -> bool:
    return np.array_equal(array_of(input), array_of(other))


def _bitwise(name: str, on_bools: Function | None, on_whole: Any) -> Function:
    def compute(*operands: Any) -> Tensor:
        if on_bools and all(x.dtype is dtypes.boolean if isinstance(x, Tensor) else type(x) is bool for x in operands):
            return on_bools(*operands)
        return _exactly(on_whole, *operands)

    return _offer(f"bitwise_{name}", compute)


def _operator(name: str, compute: Function, reflected: bool = True) -> None:
    def forward(self: Tensor, other: Any) -> Any:
        return compute(self, other) if isinstance(other, _OPERANDS) else NotImplemented

    def backward(self: Tensor, other: Any) -> Any:
        return compute(other, self) if isinstance(other, _OPERANDS) else NotImplemented

    setattr(Tensor, f"__{name}__", forward)
    if reflected:
        setattr(Tensor, f"__r{name}__", backward)
        setattr(Tensor, f"__i{name}__", in_place(compute))


def _arithmetic(name: str, made: Op) -> None:
    """These four are most of a program's calls, so they take the shortest way."""
    _operator(name, lambda a, b: apply(made, (a, b)))
    setattr(Tensor, f"__{name}__", lambda a, b: apply(made, (a, b)) if isinstance(b, _OPERANDS) else NotImplemented)


_OPERANDS = Tensor, float, int, np.number, np.bool_, np.ndarray
for _name, _made in {"add": ADD, "sub": SUB, "mul": MUL, "truediv": DIV}.items():
    _arithmetic(_name, _made)
for _name, _compute in {"eq": eq, "ne": ne, "lt": lt, "gt": gt, "le": le, "ge": ge}.items():
    _operator(_name, _compute, reflected=False)
_operator("floordiv", floor_divide)
_operator("mod", remainder)
_operator("pow", power)
_operator("and", _bitwise("and", logical_and, np.bitwise_and))
_operator("or", _bitwise("or", logical_or, np.bitwise_or))
_operator("xor", _bitwise("xor", logical_xor, np.bitwise_xor))
_operator("lshift", _bitwise("left_shift", None, np.left_shift))
_operator("rshift", _bitwise("right_shift", None, np.right_shift))
for _name, _compute in {"neg": neg, "abs": absolute, "invert": _bitwise("not", logical_not, np.invert)}.items():
    setattr(Tensor, f"__{_name}__", _compute)
offer("__pos__", lambda self: self)


@op(first, mixes=nothing, host=lambda x, diagonal, upper: (np.triu if upper else np.tril)(x, diagonal))
def _triangle(x: ops.Tensor, diagonal: int, upper: bool) -> ops.Tensor:
    if x.ndim < 2:
        raise RuntimeError("tril and triu need a tensor of at least 2 dimensions")
    above = ops.arange(x.shape[-1]) - ops.arange(x.shape[-2]).reshape(-1, 1)
    return choose(above < diagonal, 0.0, x) if upper else choose(above > diagonal, 0.0, x)


_offer("tril", lambda input, diagonal=0: apply(_triangle, (input,), diagonal, False))
_offer("triu", lambda input, diagonal=0: apply(_triangle, (input,), diagonal, True))
