"""Non-linear functions, and dropout."""

import math
from collections.abc import Sequence

from chalklm.ops.context import context
from chalklm.ops.elementwise import absolute, exp, maximum, tanh, where
from chalklm.ops.sources import random
from chalklm.ops.tensor import Gradients, Tensor, apply, definition, gradient

_SLOPE, _CUBIC = math.sqrt(2 / math.pi), 0.044715


def relu(x: Tensor) -> Tensor:
    return maximum(x, 0.0)


def sigmoid(x: Tensor) -> Tensor:
    return 0.5 + 0.5 * tanh(0.5 * x)


def relu2(x: Tensor) -> Tensor:
    """The square of relu(x)."""
    return apply("relu2", x)


@definition("relu2")
def _relu2_definition(x: Tensor) -> Tensor:
    return relu(x) ** 2


@gradient("relu2")
def _relu2_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    return (g * (2.0 * relu(x)),)


def silu(x: Tensor) -> Tensor:
    """x * sigmoid(x)."""
    return apply("silu", x)


def _logistic(x: Tensor) -> Tensor:
    """Unlike `sigmoid`, it keeps its digits far below zero."""
    return 1.0 / (1.0 + exp(-maximum(x, -80.0)))


@definition("silu")
def _silu_definition(x: Tensor) -> Tensor:
    return x * _logistic(x)


@gradient("silu")
def _silu_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    opening = _logistic(x)
    return (g * opening * (1.0 + x * (1.0 - opening)),)


def gelu(x: Tensor, exact: bool = False) -> Tensor:
    """GELU in its tanh form, unless `exact`."""
    return 0.5 * x * (1.0 + erf(x * math.sqrt(0.5))) if exact else apply("gelu", x)


@definition("gelu")
def _gelu_definition(x: Tensor) -> Tensor:
    return 0.5 * x * (1.0 + tanh(_SLOPE * (x + _CUBIC * x**3)))


@gradient("gelu")
def _gelu_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    bend = tanh(_SLOPE * (x + _CUBIC * x**3))
    return (g * 0.5 * (1.0 + bend + x * (1.0 - bend * bend) * _SLOPE * (1.0 + 3 * _CUBIC * x * x)),)


def erf(x: Tensor) -> Tensor:
    """The error function, which the exact GELU is made of."""
    return apply("erf", x)


@definition("erf")
def _erf_definition(x: Tensor) -> Tensor:
    """Near zero its series, and elsewhere formula 7.1.26 of Abramowitz and Stegun, which is good to 1.5e-7."""
    square, t = x * x, 1.0 / (1.0 + 0.3275911 * absolute(x))
    tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    series = x * (2 / math.sqrt(math.pi)) * (1.0 + square * (-1 / 3 + square * (1 / 10 - square * (1 / 42))))
    return where(square < 0.05, series, where(x < 0.0, -1.0, 1.0) * (1.0 - tail * exp(-square)))


@gradient("erf")
def _erf_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    return (g * (2 / math.sqrt(math.pi)) * exp(-(x * x)),)


def dropout(x: Tensor, rate: float, shape: Sequence[int] | None = None) -> Tensor:
    """In training, zero a share `rate` of x and scale up the rest. A smaller `shape` drops whole slices."""
    if not rate or not context().training:
        return x
    return x * where(random(x.shape if shape is None else shape) < rate, 0.0, 1 / (1 - rate))
