"""Non-linear functions, and dropout."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from chalklm import ops
from chalklm.ops import where
from chalklm.ops.activations import erf
from chalklm.ops.tensor import record
from chalklm.torch.engine.steps import nothing, op
from chalklm.torch.engine.values import first, floating
from chalklm.torch.functions import formulas, pointwise, reductions
from chalklm.torch.functions.conversion import assign
from chalklm.torch.functions.indexing import is_traced
from chalklm.torch.functions.pointwise import each, sigmoid, tanh
from chalklm.torch.functions.shaping import shape_of
from chalklm.torch.generator import DEFAULT
from chalklm.torch.handle import Tensor, apply

__all__ = [
    "dropout",
    "elu",
    "gelu",
    "glu",
    "gumbel_softmax",
    "hardtanh",
    "leaky_relu",
    "log_softmax",
    "logsigmoid",
    "mish",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
    "tanh",
]

_GELUS = {
    "none": each("gelu", lambda x: 0.5 * x * (1.0 + erf(x * math.sqrt(0.5))), floating),
    "tanh": each("gelu_tanh", ops.gelu, floating),
}
_SILU = each("silu", lambda x: x * formulas.sigmoid(x), floating)
_MISH = each("mish", lambda x: x * ops.tanh(formulas.softplus(x)), floating)
_LOG_SIGMOID = each("log_sigmoid", lambda x: -formulas.softplus(-x), floating)
_LEAKY = each("leaky_relu", lambda x, slope: where(x > 0.0, x, x * slope), floating)
_ELU = each("elu", lambda x, alpha: where(x > 0.0, x, alpha * formulas.expm1(where(x > 0.0, 0.0, x))), floating)
_SOFTPLUS = each(
    "softplus", lambda x, beta, top: where(x * beta > top, x, formulas.softplus(x * beta) / beta), floating
)
_HARDTANH = each("hardtanh", lambda x, low, high: where(x > low, where(x < high, x, high), low), first)


def _result(input: Tensor, result: Tensor, inplace: bool) -> Tensor:
    return assign(input, result._cell.value) if inplace else result


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    return _result(input, pointwise.relu(input), inplace)


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    if approximate not in _GELUS:
        raise RuntimeError("approximate argument must be either none or tanh.")
    return apply(_GELUS[approximate], (input,))


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    return _result(input, apply(_SILU, (input,)), inplace)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    return _result(input, apply(_MISH, (input,)), inplace)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    return _result(input, apply(_LEAKY, (input, negative_slope)), inplace)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return _result(input, apply(_ELU, (input, alpha)), inplace)


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    return _result(input, elu(input, 1.6732632423543772) * 1.0507009873554805, inplace)


def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    return _result(input, apply(_HARDTANH, (input, min_val, max_val)), inplace)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return hardtanh(input, 0, 6, inplace)


def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    return apply(_SOFTPLUS, (input, beta, threshold))


def logsigmoid(input: Tensor) -> Tensor:
    return apply(_LOG_SIGMOID, (input,))


def glu(input: Tensor, dim: int = -1) -> Tensor:
    if input.size(dim) % 2:
        raise RuntimeError(f"Halving dimension must be even, but dimension {dim} is size {input.size(dim)}")
    value, gate = input.chunk(2, dim)
    return value * sigmoid(gate)  # type: ignore[no-any-return]


def _with_usual_axis(compute: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def along(input: Tensor, dim: int | None = None, dtype: Any = None) -> Tensor:
        return compute(input, int(input.ndim not in (0, 1, 3)) if dim is None else dim, dtype)

    return along


softmax, log_softmax = _with_usual_axis(reductions.softmax), _with_usual_axis(reductions.log_softmax)


def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, dim: int = -1) -> Tensor:
    soft = softmax((logits - logits.new_empty(logits.shape).exponential_().log()) / tau, dim)
    if not hard:
        return soft
    return soft.new_zeros(soft.shape).scatter(dim, soft.argmax(dim, True), 1.0) - soft.detach() + soft  # type: ignore[no-any-return]


def dropout_key(x: Tensor) -> tuple[float, ...]:
    """In a model file there is none, as the run's own is used."""
    return () if is_traced(x) else DEFAULT.dropout_key()


def joined_key(key: Any) -> ops.Tensor:
    return ops.concat([part.reshape(1) for part in key])


@op(first, mixes=nothing)
def _dropout(x: ops.Tensor, *rest: Any) -> ops.Tensor:
    *key, rate, shape = rest
    if not key:
        return ops.dropout(x, rate, shape)
    return x * where(record("random", [joined_key(key)], shape, draw=0) < rate, 0.0, 1 / (1 - rate))


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")
    if not training or not p:
        return input
    dropped = input * 0.0 if p == 1 else apply(_dropout, (input, *dropout_key(input)), float(p), shape_of(input))
    return _result(input, dropped, inplace)
