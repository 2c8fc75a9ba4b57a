"""Causal attention. Queries, keys and values all have shape (batch, time, heads, head size)."""

from chalklm.graph import current_trace
from chalklm.ops.elementwise import where
from chalklm.ops.movement import stack
from chalklm.ops.rows import softmax
from chalklm.ops.sources import LARGEST, arange, random_key
from chalklm.ops.tensor import Gradients, ShapeError, Tensor, definition, gradient, record


def causal_attention(q: Tensor, k: Tensor, v: Tensor, dropout: float = 0.0) -> Tensor:
    """Each position takes a mix of the values so far, weighted by how well their keys match its query."""
    if q.ndim != 4 or not q.shape == k.shape == v.shape:
        raise ShapeError(
            "Queries, keys and values must all have one shape, (batch, time, heads, head size), "
            f"not {q.shape}, {k.shape} and {v.shape}."
        )
    if dropout and current_trace().training:
        return record("attention", [q, k, v, random_key()], q.shape, rate=dropout, draw=next(current_trace().draws))
    return record("attention", [q, k, v], q.shape, rate=0.0, draw=0)


def attention_weights(q: Tensor, k: Tensor) -> Tensor:
    """(batch, heads, time, time): how much each position attends to each earlier one."""
    scores = q.transpose(1, 2) @ k.transpose(1, 2).T * q.shape[-1] ** -0.5
    position = arange(q.shape[1])
    return softmax(where(position > position[:, None], -LARGEST, scores))


def _dropped(weights: Tensor, key: tuple[Tensor, ...], rate: float, draw: int) -> Tensor:
    if not key:
        return weights
    return weights * where(record("random", key, weights.shape, draw=draw) < rate, 0.0, 1 / (1 - rate))


@definition("attention")
def _attention_definition(q: Tensor, k: Tensor, v: Tensor, *key: Tensor, rate: float, draw: int) -> Tensor:
    return (_dropped(attention_weights(q, k), key, rate, draw) @ v.transpose(1, 2)).transpose(1, 2)


@gradient("attention")
def _attention_gradient(g: Tensor, y: Tensor, *inputs: Tensor, rate: float, draw: int) -> Gradients:
    all_three = record("attention_gradient", [g, y, *inputs], (3, *y.shape), rate=rate, draw=draw)
    return all_three[0], all_three[1], all_three[2]


@definition("attention_gradient")
def _attention_gradient_definition(
    g: Tensor, y: Tensor, q: Tensor, k: Tensor, v: Tensor, *key: Tensor, rate: float, draw: int
) -> Tensor:
    weights = attention_weights(q, k)
    expected = (g * y).sum(-1, keepdims=True)
    g, q, k, v, expected = (x.transpose(1, 2) for x in (g, q, k, v, expected))
    scores = weights * (_dropped(g @ v.T, key, rate, draw) - expected) * q.shape[-1] ** -0.5
    parts = scores @ k, scores.T @ q, _dropped(weights, key, rate, draw).T @ g
    return stack([part.transpose(1, 2) for part in parts])


def attend_to_cache(q: Tensor, keys: Tensor, values: Tensor, position: Tensor) -> Tensor:
    """Attention for the one query at `position`. Keys and values after it are ignored."""
    scores = (q * keys).transpose(1, 2).sum(-1) * q.shape[-1] ** -0.5  # (batch, heads, time)
    weights = softmax(where(arange(keys.shape[1]) > position, -LARGEST, scores))
    return (weights.transpose(1, 2)[..., None] * values).sum(1, keepdims=True)
