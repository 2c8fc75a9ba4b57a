"""What the layers with weights compute."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from chalklm import ops
from chalklm.ops.movement import narrow
from chalklm.torch import dtypes
from chalklm.torch.autograd import no_grad
from chalklm.torch.engine.steps import nothing, op
from chalklm.torch.engine.values import alike, first
from chalklm.torch.errors import NotCoveredError
from chalklm.torch.functions.indexing import checked, index_select
from chalklm.torch.functions.shaping import cat, shape_of
from chalklm.torch.handle import Tensor, apply, array_of, from_array, sizes_of
from chalklm.torch.views import reshaped

__all__ = [
    "batch_norm",
    "conv1d",
    "cosine_similarity",
    "embedding",
    "group_norm",
    "layer_norm",
    "linear",
    "normalize",
    "one_hot",
    "pad",
    "rms_norm",
]


@op(alike, mixes=lambda axes: [axes - 1])
def _linear(x: ops.Tensor, weight: ops.Tensor, *bias: ops.Tensor) -> ops.Tensor:
    if not x.ndim or x.shape[-1] != weight.shape[-1]:
        sizes = f"{math.prod(x.shape[:-1])}x{math.prod(x.shape[-1:])} and {weight.shape[-1]}x{weight.shape[0]}"
        raise RuntimeError(f"mat1 and mat2 shapes cannot be multiplied ({sizes})")
    product = x @ weight.T if weight.ndim == 2 else (x * weight).sum(-1)
    return product + bias[0] if bias else product


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return apply(_linear, (input, weight) if bias is None else (input, weight, bias))


@op(first, mixes=nothing)
def _embedding(table: ops.Tensor, ids: ops.Tensor, padding: int | None) -> ops.Tensor:
    rows = table[ids]
    return rows if padding is None else ops.where((ids == padding)[..., None], ops.detach(rows), rows)


def embedding(input: Tensor, weight: Tensor, padding_idx: int | None = None, *, sparse: bool = False) -> Tensor:
    if sparse:
        raise NotCoveredError("A sparse embedding")
    if input.dtype.family != dtypes.INTEGRAL:
        raise RuntimeError(f"An embedding takes indices of dtype torch.long or torch.int, not {input.dtype}.")
    rows = shape_of(weight)[0]
    ids = checked(input, rows, 0, from_end=False)
    return apply(_embedding, (weight, ids), None if padding_idx is None else padding_idx % rows)


@op(lambda *_: dtypes.int64, mixes=nothing)
def _one_hot(ids: ops.Tensor, count: int) -> ops.Tensor:
    return ops.one_hot(ids, count)


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    count = int(array_of(tensor).max()) + 1 if num_classes == -1 else num_classes
    return apply(_one_hot, (checked(tensor, count, tensor.ndim, from_end=False),), count)


def _scaled(x: ops.Tensor, weights: Sequence[ops.Tensor], has_weight: bool, has_bias: bool) -> ops.Tensor:
    x = x * weights[0] if has_weight else x
    return x + weights[-1] if has_bias else x


@op(first, mixes=lambda axes, shape, *_: range(axes - len(shape), axes))
def _layer_norm(x: ops.Tensor, *rest: Any) -> ops.Tensor:
    *weights, shape, centred, epsilon, has_weight, has_bias = rest
    if x.shape[x.ndim - len(shape) :] != shape:
        raise RuntimeError(f"Given normalized_shape={list(shape)}, but got input of size {list(x.shape)}")
    if not x.size:
        return _scaled(x, weights, has_weight, has_bias)
    rows = (ops.layer_norm if centred else ops.rms_norm)(
        x.reshape(*x.shape[: x.ndim - len(shape)], math.prod(shape)), epsilon
    )
    return _scaled(reshaped(rows, x.shape), weights, has_weight, has_bias)


def _normed(made: Any, inputs: tuple[Any, ...], weight: Tensor | None, bias: Tensor | None, *options: Any) -> Tensor:
    given = [x for x in (*inputs, weight, bias) if x is not None]
    return apply(made, given, *options, weight is not None, bias is not None)


def layer_norm(
    input: Tensor, normalized_shape: Any, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    return _normed(_layer_norm, (input,), weight, bias, sizes_of([normalized_shape]), True, float(eps))


def rms_norm(input: Tensor, normalized_shape: Any, weight: Tensor | None = None, eps: float | None = None) -> Tensor:
    eps = dtypes.finfo(dtypes.promote_types(input.dtype, dtypes.float32)).eps if eps is None else eps
    return _normed(_layer_norm, (input,), weight, None, sizes_of([normalized_shape]), False, float(eps))


@op(first, mixes=lambda *_: [1])
def _batch_norm(x: ops.Tensor, *rest: Any) -> ops.Tensor:
    """By a mean and a variance for each channel."""
    *vectors, epsilon, has_weight, has_bias = rest
    mean, variance, *weights = (vector.reshape(x.shape[1], *[1] * (x.ndim - 2)) for vector in vectors)
    return _scaled((x - mean) / ops.sqrt(variance + epsilon), weights, has_weight, has_bias)


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    mean, variance = running_mean, running_var
    if not input.numel():
        return input.clone()  # type: ignore[no-any-return]
    if training:
        others, count = [0, *range(2, input.ndim)], input.numel() // (input.shape[1] or 1)
        if count == 1:
            raise ValueError(f"Expected more than 1 value per channel when training, got input size {input.shape}")
        mean, variance = input.mean(others), input.var(others, correction=0)
        with no_grad():
            for running, new in ((running_mean, mean), (running_var, variance * (count / (count - 1)))):
                if running is not None:
                    running.lerp_(new, momentum)
    elif mean is None or variance is None:
        raise RuntimeError("running_mean and running_var must be defined in evaluation mode")
    return _normed(_batch_norm, (input, mean, variance), weight, bias, float(eps))


def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    if input.shape[1] % num_groups:
        raise RuntimeError(f"{input.shape[1]} channels cannot be split into {num_groups} groups")
    groups, spread = (
        input.reshape(len(input), num_groups, math.prod(input.shape[1:]) // num_groups),
        (-1, *[1] * (input.ndim - 2)),
    )
    result = layer_norm(groups, groups.shape[-1], eps=eps).reshape(input.shape)
    result = result if weight is None else result * weight.reshape(spread)
    return result if bias is None else result + bias.reshape(spread)  # type: ignore[no-any-return]


def normalize(input: Tensor, p: float = 2.0, dim: Any = 1, eps: float = 1e-12) -> Tensor:
    return input / input.norm(p, dim, keepdim=True).clamp_min(eps)  # type: ignore[no-any-return]


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    shape = np.broadcast_shapes(x1.shape, x2.shape)
    return (normalize(x1.expand(shape), 2, dim, eps) * normalize(x2.expand(shape), 2, dim, eps)).sum(dim)  # type: ignore[no-any-return]


def pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Tensor:
    """The amounts are in pairs, before and after, from the last axis backwards."""
    if len(pad) % 2 or len(pad) > 2 * input.ndim:
        raise RuntimeError("Padding length must be even, and at most twice the input's dimensions")
    for axis, before, after in zip(range(input.ndim - 1, -1, -1), pad[::2], pad[1::2], strict=False):
        shape, (cut, cut_after) = input.shape, (max(-n, 0) for n in (before, after))
        grow = max(before, 0), max(after, 0)
        if mode == "circular":  # which alone cuts before it pads
            input, cut, cut_after = input.narrow(axis, cut, shape[axis] - cut - cut_after), 0, 0
        if mode == "constant":
            ends = [input.new_full((*shape[:axis], n, *shape[axis + 1 :]), value or 0) for n in grow]
            input = cat([ends[0], input, ends[1]], axis)
        else:
            how: Any = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}[mode]
            input = index_select(
                input, axis, from_array(np.pad(np.arange(input.shape[axis], dtype=np.int64), grow, how))
            )
        input = input.narrow(axis, cut, input.shape[axis] - cut - cut_after)
    return input


def _one(setting: Any) -> int:
    return sizes_of([setting])[0]


def _taps(x: ops.Tensor, size: int, stride: int, dilation: int) -> ops.Tensor:
    """(batch, channels, time) gives (batch, channels, size, windows)."""
    if (windows := (x.shape[2] - dilation * (size - 1) - 1) // stride + 1) < 1:
        raise RuntimeError(f"Kernel size {size} can't be greater than the padded input's size, {x.shape[2]}")
    return ops.concat([narrow(x, 2, tap * dilation, windows, stride)[:, :, None] for tap in range(size)], 2)


@op(alike)
def _convolution(x: ops.Tensor, weight: ops.Tensor, stride: int, dilation: int, groups: int) -> ops.Tensor:
    (batch, channels, _), (outputs, each, size) = x.shape, weight.shape
    if channels != each * groups:
        raise RuntimeError(f"conv1d expected an input with {each * groups} channels, but got {channels}")
    taps = _taps(x, size, stride, dilation).reshape(batch, groups, each * size, -1)
    rows = ops.permute(taps, (1, 0, 3, 2)).reshape(groups, -1, each * size)
    product = (rows @ weight.reshape(groups, outputs // groups, -1).T).reshape(groups, batch, -1, outputs // groups)
    return ops.permute(product, (1, 0, 3, 2)).reshape(batch, outputs, -1)


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    if input.ndim == 2:
        return conv1d(input[None], weight, bias, stride, padding, dilation, groups)[0]
    reach = _one(dilation) * (weight.shape[2] - 1)
    ends = {"same": (reach // 2, reach - reach // 2), "valid": (0, 0)}[padding] if isinstance(padding, str) else None
    padded = pad(input, ends or [_one(padding)] * 2)
    result = apply(_convolution, (padded, weight), _one(stride), _one(dilation), groups)
    return result if bias is None else result + bias[:, None]
