"""torch.nn.init: first values for weights."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from chalklm.torch.errors import NotCoveredError, missing_from
from chalklm.torch.functions.creation import eye
from chalklm.torch.handle import Tensor, array_of, from_array

__getattr__ = missing_from("torch.nn.init")
_GAINS = dict.fromkeys(("linear", "conv1d", "conv2d", "sigmoid"), 1.0) | {"tanh": 5 / 3, "relu": 2**0.5, "selu": 0.75}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"Unsupported nonlinearity {nonlinearity}")
    return _GAINS[nonlinearity]


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    if tensor.ndim < 2:
        raise ValueError("Fan in and fan out can not be computed for tensor with fewer than 2 dimensions")
    outputs, inputs, *field = tensor.shape
    return inputs * math.prod(field), outputs * math.prod(field)


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Any = None) -> Tensor:
    tensor.detach().uniform_(a, b, generator=generator)
    return tensor


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Any = None) -> Tensor:
    tensor.detach().normal_(mean, std, generator=generator)
    return tensor


def constant_(tensor: Tensor, val: Any) -> Tensor:
    tensor.detach().copy_(val)
    return tensor


def zeros_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 0)


def ones_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 1)


def eye_(tensor: Tensor) -> Tensor:
    return constant_(tensor, eye(*tensor.shape))


def trunc_normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, generator: Any = None
) -> Tensor:
    """Numbers that fall outside are drawn again."""
    if math.erf((b - mean) / std / 2**0.5) - math.erf((a - mean) / std / 2**0.5) <= 0.6:
        raise NotCoveredError("trunc_normal_ with limits that leave less than 30% of the distribution")

    def draw() -> Any:
        return array_of(tensor.new_empty(tensor.shape).normal_(mean, std, generator=generator))

    numbers = draw()
    while (outside := (numbers < a) | (numbers > b)).any():
        numbers = np.where(outside, draw(), numbers)
    return constant_(tensor, from_array(numbers))


def _xavier(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / sum(_calculate_fan_in_and_fan_out(tensor)))


def _kaiming(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    fan = _calculate_fan_in_and_fan_out(tensor)[["fan_in", "fan_out"].index(mode)]
    return calculate_gain(nonlinearity, a) / math.sqrt(fan or 1)


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    bound = math.sqrt(3) * _xavier(tensor, gain)
    return uniform_(tensor, -bound, bound, generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    return normal_(tensor, 0.0, _xavier(tensor, gain), generator)


def kaiming_uniform_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu", generator: Any = None
) -> Tensor:
    bound = math.sqrt(3) * _kaiming(tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound, generator)


def kaiming_normal_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu", generator: Any = None
) -> Tensor:
    return normal_(tensor, 0.0, _kaiming(tensor, a, mode, nonlinearity), generator)


def orthogonal_(tensor: Tensor, gain: float = 1, generator: Any = None) -> Tensor:
    noise = array_of(tensor.new_empty(len(tensor), tensor.numel() // len(tensor)).normal_(generator=generator))
    wide = noise.shape[0] < noise.shape[1]
    q, r = np.linalg.qr(noise.T if wide else noise)
    q = q * np.sign(np.diag(r)) * gain
    return constant_(tensor, from_array((q.T if wide else q).reshape(tensor.shape)))
