"""Elementwise functions in terms of the few that every back end has.

A branch that `where` does not take must still have a finite gradient, so each is given a harmless input.
"""

import math

from chalklm import ops
from chalklm.ops import Tensor, where
from chalklm.ops.primitives import LARGEST


def sign(x: Tensor) -> Tensor:
    return (x > 0.0) - (x < 0.0)


def magnitude(x: Tensor) -> Tensor:
    """|x|, with the slope of x at 0."""
    return where(x < 0.0, -x, x)


def at_most(a: Tensor, b: Tensor) -> Tensor:
    """False for NaN, unlike `a <= b`."""
    return (a < b) + (a == b)


def is_infinite(x: Tensor) -> Tensor:
    return (1.0 - ops.is_finite(x)) * (magnitude(x) > LARGEST)


def is_nan(x: Tensor) -> Tensor:
    return 1.0 - ops.is_finite(x) - is_infinite(x)


def truncated(x: Tensor) -> Tensor:
    return where(x < 0.0, -ops.floor(-x), ops.floor(x))


def is_odd(x: Tensor) -> Tensor:
    return ops.floor(x * 0.5) * 2.0 != x


def rounded(x: Tensor) -> Tensor:
    """A half goes to the even side."""
    rest = x - (below := ops.floor(x))
    return below + (rest > 0.5) + (rest == 0.5) * is_odd(below)


def sigmoid(x: Tensor) -> Tensor:
    small = ops.exp(-magnitude(x))
    return where(x < 0.0, small, 1.0) / (1.0 + small)


def log1p(x: Tensor) -> Tensor:
    near = magnitude(x) < 0.05
    ratio = (small := where(near, x, 0.0)) / (2.0 + small)
    square = ratio * ratio
    return where(near, 2.0 * ratio * (1.0 + square * (1 / 3 + square * (1 / 5 + square / 7))), ops.log(1.0 + x))


def expm1(x: Tensor) -> Tensor:
    near = magnitude(x) < 0.1
    small = series = where(near, x, 0.0)
    for n in range(8, 1, -1):
        series = small * (1.0 + series * (1 / n))
    return where(near, series, ops.exp(x) - 1.0)


def softplus(x: Tensor) -> Tensor:
    return where(x < 0.0, 0.0, x) + log1p(ops.exp(-magnitude(x)))


def tangent(x: Tensor) -> Tensor:
    """From the nearest quarter turn. That is taken off in two parts, of which the first has exact multiples."""
    turns = ops.floor(x * (2 / math.pi) + 0.5)
    angle, odd = x - turns * 1.5703125 - turns * (math.pi / 2 - 1.5703125), is_odd(turns)
    sine, cosine = ops.sin(angle), ops.cos(angle)
    return where(odd, -cosine, sine) / where(odd, sine, cosine)


def larger(a: Tensor, b: Tensor) -> Tensor:
    """Equal numbers share the gradient, and a NaN wins."""
    return where(a > b, a, where(a < b, b, a * 0.5 + b * 0.5))


def floor_quotient(a: Tensor, b: Tensor) -> Tensor:
    """A GPU's division may fall just short of a whole number."""
    guess = ops.floor(a / b)
    rest = (a - guess * b) * sign(b)
    return ops.detach(guess + at_most(magnitude(b), rest) - (rest < 0.0))


def truncated_quotient(a: Tensor, b: Tensor) -> Tensor:
    return floor_quotient(magnitude(a), magnitude(b)) * where(a * b < 0.0, -1.0, 1.0)


def power(base: Tensor, exponent: Tensor) -> Tensor:
    whole = ops.floor(exponent) == exponent
    zero = (base == 0.0) * at_most(ops.full((), 0.0), exponent)
    usual = ops.exp(exponent * ops.log(where(zero, 1.0, where(whole, magnitude(base), base))))
    signed = where((base < 0.0) * is_odd(exponent), -usual, usual)
    return where(zero, (exponent == 0.0) + (exponent == 1.0) * base, signed)


def fixed_power(x: Tensor, exponent: float) -> Tensor:
    """For a whole exponent, or a half of 1 or -1."""
    if exponent == int(exponent):
        return x ** int(exponent) if exponent >= 0 else (1.0 / x) ** -int(exponent)
    return ops.sqrt(x) if exponent > 0 else 1.0 / ops.sqrt(x)


def root(squares: Tensor) -> Tensor:
    """A square root whose gradient at 0 is 0, as a norm's is."""
    zero = squares == 0.0
    return where(zero, 0.0, ops.sqrt(where(zero, 1.0, squares)))


def in_base(base: float, x: Tensor) -> Tensor:
    return ops.log(x) * (1 / math.log(base))
