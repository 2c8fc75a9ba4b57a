"""Ops that treat each element alone. Operands broadcast as in NumPy."""

from __future__ import annotations

import math

import numpy as np

from chalklm.ops import movement, sources
from chalklm.ops.tensor import GRADIENTS, Operand, ShapeError, Tensor, definition, record


def apply(op: str, *operands: Operand) -> Tensor:
    values = [sources.constant(x) if isinstance(x, np.ndarray | list) else x for x in operands]
    shapes = list(dict.fromkeys(x.shape for x in values if isinstance(x, Tensor)))
    try:
        shape = shapes[0] if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        raise ShapeError(
            f"Shapes {' and '.join(map(str, shapes))} cannot be combined element by element: "
            "counting from the last axis, the sizes must be equal or 1."
        ) from None
    inputs = [movement.broadcast(x, shape) if isinstance(x, Tensor) else sources.full(shape, x) for x in values]
    return record(op, inputs, shape)


def exp(x: Operand) -> Tensor:
    return apply("exp", x)


def log(x: Operand) -> Tensor:
    return apply("log", x)


def sqrt(x: Operand) -> Tensor:
    return apply("sqrt", x)


def tanh(x: Tensor) -> Tensor:
    return apply("tanh", x)


def sin(x: Tensor) -> Tensor:
    return apply("sin", x)


def cos(x: Tensor) -> Tensor:
    return apply("cos", x)


def _sine(x: Tensor, lead: float) -> Tensor:
    """sin(x + lead * pi) by its series. Shaders' own sines may be off by 2**-11, and by any amount beyond pi."""
    half_turns = floor(x * (1 / math.pi) + (lead + 0.5))
    angle = x - (half_turns - lead) * math.pi  # within a quarter turn of zero
    series: Operand = 1.0
    for n in (10, 8, 6, 4, 2):
        series = 1.0 - angle * angle * series * (1 / (n * (n + 1)))
    return angle * series * where(floor(half_turns * 0.5) * 2.0 == half_turns, 1.0, -1.0)


definition("sin")(lambda x: _sine(x, 0.0))
definition("cos")(lambda x: _sine(x, 0.5))


def floor(x: Tensor) -> Tensor:
    return apply("floor", x)


def maximum(a: Operand, b: Operand) -> Tensor:
    return apply("maximum", a, b)


def minimum(a: Operand, b: Operand) -> Tensor:
    return -maximum(-a, -b)


def absolute(x: Tensor) -> Tensor:
    return maximum(x, -x)


def where(condition: Tensor, if_true: Operand, if_false: Operand) -> Tensor:
    """Element by element, `if_true` where the condition is not 0, and otherwise `if_false`."""
    return apply("where", condition, if_true, if_false)


def is_finite(x: Tensor) -> Tensor:
    return apply("finite", x)


def detach(x: Tensor) -> Tensor:
    """The same numbers, with no gradient flowing back through them."""
    return apply("copy", x)


def power(base: Operand, exponent: Operand) -> Tensor:
    """Whole exponents take any base; other exponents need a positive one."""
    if not isinstance(base, Tensor):
        return exp(exponent * math.log(base))
    if isinstance(exponent, Tensor) or exponent != int(exponent):
        return exp(exponent * log(base))
    if exponent <= 0:
        return 1.0 / power(base, -exponent) if exponent else sources.full(base.shape, 1.0)
    if exponent == 1:
        return base
    even = power(base * base, exponent // 2)
    return even * base if exponent % 2 else even


# g is the gradient of the result y. An op that is not here (comparisons, floor, copy) passes no gradient back.
GRADIENTS.update(
    add=lambda g, y, a, b: (g, g),
    sub=lambda g, y, a, b: (g, -g),
    mul=lambda g, y, a, b: (g * b, g * a),
    div=lambda g, y, a, b: (g / b, -g * y / b),
    exp=lambda g, y, x: (g * y,),
    log=lambda g, y, x: (g / x,),
    sqrt=lambda g, y, x: (g * 0.5 / y,),
    tanh=lambda g, y, x: (g * (1.0 - y * y),),
    sin=lambda g, y, x: (g * cos(x),),
    cos=lambda g, y, x: (-g * sin(x),),
    maximum=lambda g, y, a, b: (where(a > b, g, 0.0), where(a > b, 0.0, g)),
    where=lambda g, y, condition, a, b: (None, where(condition, g, 0.0), where(condition, 0.0, g)),
)
