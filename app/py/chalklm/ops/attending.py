"""Causal attention. Queries, keys and values have shape (batch, time, heads, head size).

Keys and values may have fewer heads. Neighbouring query heads then share one (grouped-query attention).
"""

from chalklm.ops.context import context
from chalklm.ops.elementwise import where
from chalklm.ops.movement import broadcast, stack
from chalklm.ops.primitives import LARGEST, ShapeError
from chalklm.ops.rows import softmax
from chalklm.ops.sources import arange, next_draw
from chalklm.ops.tensor import Gradients, Tensor, definition, gradient, record


def causal_attention(q: Tensor, k: Tensor, v: Tensor, dropout: float = 0.0) -> Tensor:
    """Each position takes a mix of the values so far, weighted by how well their keys match its query."""
    if k.shape == v.shape:
        k, v = _repeated(k, q), _repeated(v, q)
    if q.ndim != 4 or not q.shape == k.shape == v.shape:
        raise ShapeError(
            "Queries, keys and values must all have one shape, (batch, time, heads, head size), "
            f"not {q.shape}, {k.shape} and {v.shape}."
        )
    if dropout and context().training:
        key, draw = next_draw()
        return record("attention", [q, k, v, key], q.shape, rate=dropout, draw=draw)
    return record("attention", [q, k, v], q.shape, rate=0.0, draw=0)


def _repeated(x: Tensor, q: Tensor) -> Tensor:
    """Each head once for every query head that shares it. That is a view, which costs no memory."""
    if x.ndim != 4 or q.ndim != 4 or x.shape[2] >= q.shape[2] or q.shape[2] % x.shape[2]:
        return x
    batch, time, heads, size = x.shape
    return broadcast(x[:, :, :, None], (batch, time, heads, q.shape[2] // heads, size)).reshape(batch, time, -1, size)


def unrepeated(x: Tensor) -> Tensor:
    """Keys or values as `causal_attention` was given them."""
    spread = x.node.inputs[0] if x.node.op == "reshape" else x.node
    if spread.op == "broadcast" and spread.inputs[0].shape == (*x.shape[:2], *spread.shape[2:3], 1, x.shape[3]):
        return Tensor(spread.inputs[0])[:, :, :, 0]
    return x


def attention_weights(q: Tensor, k: Tensor) -> Tensor:
    """(batch, heads, time, time): how much each position attends to each earlier one."""
    scores = q.transpose(1, 2) @ _repeated(k, q).transpose(1, 2).T * q.shape[-1] ** -0.5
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
