"""Ops that treat each element alone. Operands broadcast as in NumPy."""

import math

from chalklm.ops.sources import constant
from chalklm.ops.tensor import GRADIENTS, Operand, Tensor, apply, definition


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


@definition("half")
def _half_definition(x: Tensor) -> Tensor:
    """The nearest f16, or of two the even one. Its spacing comes from a table, since a shader's exp is not exact."""
    power = minimum(floor(log(maximum(absolute(x), 2.0**-14)) * (1 / math.log(2))), 15.0)
    place = maximum(power + 14.0, 0.0)
    spacing, per_unit = (constant([2.0 ** (sign * n) for n in range(-24, 6)])[place] for sign in (1, -1))
    below = floor(x * per_unit)
    rest, odd = x * per_unit - below, floor(below * 0.5) * 2.0 != below
    rounded = (below + ((rest > 0.5) | ((rest == 0.5) & odd))) * spacing
    return rounded * where(absolute(rounded) > 65504.0, 3e38, 1.0)


# g is the gradient of the result y. An op that is not here (comparisons, floor, copy) passes no gradient back.
GRADIENTS.update(
    add=lambda g, y, a, b: (g, g),
    half=lambda g, y, x: (g,),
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
