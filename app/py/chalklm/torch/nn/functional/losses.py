"""Losses."""

from __future__ import annotations

from typing import Any

from chalklm import ops
from chalklm.torch import dtypes
from chalklm.torch.engine.steps import op
from chalklm.torch.engine.values import first
from chalklm.torch.functions.indexing import is_traced
from chalklm.torch.functions.pointwise import where
from chalklm.torch.functions.reductions import log_softmax
from chalklm.torch.functions.shaping import movedim, shape_of
from chalklm.torch.handle import Tensor, apply, array_of
from chalklm.torch.nn.functional.activations import logsigmoid

__all__ = [
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "huber_loss",
    "kl_div",
    "l1_loss",
    "mse_loss",
    "nll_loss",
    "smooth_l1_loss",
]


def _checked(reduction: str) -> str:
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"{reduction} is not a valid value for reduction")
    return reduction


def _reduced(losses: Tensor, reduction: str) -> Tensor:
    return losses if _checked(reduction) == "none" else getattr(losses, reduction)()


@op(first)
def _cross_entropy(x: ops.Tensor, targets: ops.Tensor, *rest: Any) -> ops.Tensor:
    """x is (..., classes): logits, or else log probabilities."""
    *weights, are_logits, ignored, reduction, smoothing = rest
    counted = targets != float(ignored)
    ids = ops.where(counted, targets, 0.0)
    losses = ops.cross_entropy(x, ids) if are_logits else -ops.pick(x, ids)
    shares = counted * weights[0][ids] if weights else counted
    losses = losses * shares
    if smoothing:
        surprises = ops.logsumexp(x) - x
        losses = (1 - smoothing) * losses + smoothing * (surprises * weights[0] if weights else surprises).mean(-1)
    losses = ops.where(counted, losses, 0.0)
    return losses if reduction == "none" else losses.sum() / shares.sum() if reduction == "mean" else losses.sum()


def _of_classes(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None,
    are_logits: bool,
    ignored: int,
    reduction: str,
    smoothing: float,
) -> Tensor:
    x = movedim(input, 1, -1) if input.ndim > 2 else input
    if target.dtype.family != dtypes.INTEGRAL:
        raise RuntimeError(f"expected targets of dtype torch.long, but found {target.dtype}")
    if shape_of(x)[:-1] != shape_of(target):
        raise ValueError(
            f"Input of size {list(input.shape)} needs a target of size {list(x.shape[:-1])}, not {list(target.shape)}."
        )
    if not is_traced(target):
        ids = array_of(target)
        if (wrong := ((ids >= shape_of(x)[-1]) | (ids < 0)) & (ids != ignored)).any():
            raise IndexError(f"Target {ids[wrong].flat[0]} is out of bounds.")
    operands = (x, target) if weight is None else (x, target, weight)
    return apply(_cross_entropy, operands, are_logits, ignored, _checked(reduction), float(smoothing))


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    if not target.dtype.is_floating_point or target.shape != input.shape:
        return _of_classes(input, target, weight, True, ignore_index, reduction, label_smoothing)
    x, wanted = (movedim(each, int(input.ndim > 1), -1) for each in (input, target))
    wanted = wanted * (1 - label_smoothing) + label_smoothing / x.shape[-1]
    return _reduced(-(log_softmax(x, -1) * (wanted if weight is None else wanted * weight)).sum(-1), reduction)


def nll_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    return _of_classes(input, target, weight, False, ignore_index, reduction, 0.0)


def mse_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    return _reduced((input - target) ** 2, reduction)


def l1_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    return _reduced((input - target).abs(), reduction)


def huber_loss(input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0) -> Tensor:
    gap = (input - target).abs()
    return _reduced(where(gap < delta, 0.5 * gap * gap, delta * (gap - 0.5 * delta)), reduction)


def smooth_l1_loss(input: Tensor, target: Tensor, *, reduction: str = "mean", beta: float = 1.0) -> Tensor:
    return huber_loss(input, target, reduction, beta) / beta if beta else l1_loss(input, target, reduction=reduction)


def _same_size(input: Tensor, target: Tensor) -> None:
    if input.shape != target.shape:
        raise ValueError(f"Target size ({target.shape}) must be the same as input size ({input.shape})")


def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: str = "mean"
) -> Tensor:
    _same_size(input, target)
    yes, no = (where(x.eq(0), -100.0, x.masked_fill(x.eq(0), 1).log().clamp_min(-100)) for x in (input, 1 - input))
    losses = -(target * yes + (1 - target) * no)
    return _reduced(losses if weight is None else losses * weight, reduction)


def binary_cross_entropy_with_logits(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: str = "mean", pos_weight: Any = None
) -> Tensor:
    _same_size(input, target)
    yes = target * logsigmoid(input)
    losses = -((yes if pos_weight is None else yes * pos_weight) + (1 - target) * logsigmoid(-input))
    return _reduced(losses if weight is None else losses * weight, reduction)


def kl_div(input: Tensor, target: Tensor, *, reduction: str = "mean", log_target: bool = False) -> Tensor:
    losses = target.exp() * (target - input) if log_target else target.xlogy(target) - target * input
    if reduction == "batchmean":
        return losses.sum() / len(input) if input.ndim else losses.sum()  # type: ignore[no-any-return]
    return _reduced(losses, reduction)
