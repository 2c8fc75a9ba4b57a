"""Non-linear functions, and dropout."""

import math
from collections.abc import Sequence

from chalklm.graph import current_trace
from chalklm.ops.elementwise import apply, maximum, tanh, where
from chalklm.ops.sources import random
from chalklm.ops.tensor import Gradients, Tensor, definition, gradient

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


def gelu(x: Tensor) -> Tensor:
    """GELU in its tanh form."""
    return apply("gelu", x)


@definition("gelu")
def _gelu_definition(x: Tensor) -> Tensor:
    return 0.5 * x * (1.0 + tanh(_SLOPE * (x + _CUBIC * x**3)))


@gradient("gelu")
def _gelu_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    bend = tanh(_SLOPE * (x + _CUBIC * x**3))
    return (g * 0.5 * (1.0 + bend + x * (1.0 - bend * bend) * _SLOPE * (1.0 + 3 * _CUBIC * x * x)),)


def dropout(x: Tensor, rate: float, shape: Sequence[int] | None = None) -> Tensor:
    """In training, zero a share `rate` of x and scale up the rest. A smaller `shape` drops whole slices."""
    if not rate or not current_trace().training:
        return x
    return x * where(random(x.shape if shape is None else shape) < rate, 0.0, 1 / (1 - rate))
