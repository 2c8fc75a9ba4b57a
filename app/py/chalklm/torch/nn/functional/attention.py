"""Attention. Queries, keys and values have shape (..., time, head size)."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

from chalklm import ops
from chalklm.ops.tensor import record
from chalklm.torch import dtypes
from chalklm.torch.engine.steps import op
from chalklm.torch.engine.values import alike
from chalklm.torch.functions.creation import ones
from chalklm.torch.handle import Tensor, apply
from chalklm.torch.nn.functional.activations import dropout, dropout_key, joined_key

__all__ = ["scaled_dot_product_attention"]


@op(alike, mixes=lambda axes, *_: [axes - 2, axes - 1])
def _causal_attention(q: ops.Tensor, k: ops.Tensor, v: ops.Tensor, *rest: Any) -> ops.Tensor:
    """`factor` is the scale over the usual one."""
    *key, rate, factor = rest
    shape = (-1, q.shape[-3] if q.ndim > 3 else 1, *q.shape[-2:])
    parts = [x.reshape(*shape).transpose(1, 2) for x in (q if factor == 1 else q * factor, k, v)]
    if key:
        mixed = record("attention", [*parts, joined_key(key)], parts[0].shape, rate=rate, draw=0)
    else:
        mixed = ops.causal_attention(parts[0], parts[1], parts[2], rate)
    return mixed.transpose(1, 2).reshape(*q.shape)


@op(alike)
def _heads_attention(*given: Any) -> ops.Tensor:
    """Takes each head's queries, then their keys, then their values, all (batch, time, head size)."""
    *tensors, heads, rate, factor = given
    batch, time, size = tensors[0].shape
    joined = (ops.concat(tensors[at : at + heads], 2) for at in range(0, 3 * heads, heads))
    q, k, v = (x.reshape(batch, time, heads, size).transpose(1, 2) for x in joined)
    mixed: ops.Tensor = _causal_attention.build(q, k, v, *tensors[3 * heads :], rate, factor)
    return mixed.transpose(1, 2).reshape(batch, time, heads * size)


def attention_weights(query: Tensor, key: Tensor, scale: float, *masks: Tensor | None, zero_blind: bool) -> Any:
    """A mask of bools is true where attention may not go, and one of floats is added.

    A query that may see no key has weights of NaN, or with `zero_blind` of 0.
    """
    scores, hidden = query @ key.mT * scale, []
    for mask in masks:
        if mask is not None:
            scores = scores.masked_fill(mask, -math.inf) if mask.dtype is dtypes.boolean else scores + mask
            hidden.append(mask if mask.dtype is dtypes.boolean else mask.isneginf())
    if not (hidden and zero_blind):
        return scores.softmax(-1)
    blind = functools.reduce(operator.or_, hidden).all(-1, keepdim=True)
    return scores.masked_fill(blind, 0.0).softmax(-1).masked_fill(blind, 0.0)


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    if enable_gqa:
        key, value = (x.repeat_interleave(query.shape[-3] // x.shape[-3], -3) for x in (key, value))
    spec = query._cell.value.spec
    usual = (spec.shape[-1] or 1) ** -0.5
    if is_causal and attn_mask is None and spec is key._cell.value.spec is value._cell.value.spec and dropout_p < 1:
        draws = dropout_key(query) if dropout_p else ()
        return apply(
            _causal_attention, (query, key, value, *draws), float(dropout_p), 1.0 if scale is None else scale / usual
        )
    future = ones(query.shape[-2], key.shape[-2], dtype=dtypes.boolean).triu(1) if is_causal else None
    hidden = ~attn_mask if attn_mask is not None and attn_mask.dtype is dtypes.boolean else attn_mask
    scale = usual if scale is None else scale
    return (
        dropout(attention_weights(query, key, scale, hidden, future, zero_blind=hidden is not None), dropout_p) @ value
    )
