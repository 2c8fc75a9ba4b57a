"""torch.nn.utils: clipping gradients, and a model's weights as one vector."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from chalklm import ops
from chalklm.torch.autograd import no_grad
from chalklm.torch.engine.running import record_several
from chalklm.torch.engine.steps import op
from chalklm.torch.engine.values import Varying, spec_of
from chalklm.torch.errors import missing_from
from chalklm.torch.functions.creation import zeros
from chalklm.torch.functions.reductions import norm_of
from chalklm.torch.functions.shaping import cat
from chalklm.torch.handle import Tensor, wrap
from chalklm.torch.nn.utils import rnn as rnn

__getattr__ = missing_from("torch.nn.utils")


def _gradients(parameters: Any) -> list[Tensor]:
    return [x.grad for x in ([parameters] if isinstance(parameters, Tensor) else parameters) if x.grad is not None]


@op(specs=lambda kinds, p: [spec_of((), kinds[1].dtype), *kinds[1:]])
def _clipped(limit: ops.Tensor, *rest: Any) -> list[ops.Tensor]:
    """Gives the norm, and then the gradients."""
    *gradients, p = rest
    if p == 2:
        norm = ops.global_norm(gradients)
    else:
        norm = norm_of(ops.concat([norm_of(x.reshape(-1), (0,), p) for x in gradients]), (0,), p).reshape()
    scale = ops.minimum(limit / (norm + 1e-6), 1.0)
    return [norm, *(x * scale for x in gradients)]


def clip_grad_norm_(
    parameters: Any, max_norm: float, norm_type: Any = 2.0, error_if_nonfinite: bool = False, foreach: Any = None
) -> Tensor:
    if not (gradients := _gradients(parameters)):
        return zeros(())
    with no_grad():
        values = [x._cell.current() for x in gradients]
        norm, *clipped = record_several(_clipped, [Varying(max_norm), *values], (float(norm_type),))
    for gradient, value in zip(gradients, clipped, strict=True):
        gradient._cell.write(value)
    total = wrap(norm)
    if error_if_nonfinite and not total.isfinite():
        raise RuntimeError("The total norm of the gradients is non-finite, so it cannot be clipped.")
    return total


def clip_grad_value_(parameters: Any, clip_value: float, foreach: Any = None) -> None:
    for gradient in _gradients(parameters):
        gradient.detach().clamp_(-clip_value, clip_value)


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    return cat([x.reshape(-1) for x in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    parameters = list(parameters)
    for x, part in zip(parameters, vec.detach().split([x.numel() for x in parameters]), strict=True):
        x.detach().copy_(part.view_as(x))
