"""Attention with a KV cache.

A *store* is (rows, capacity, 2, key heads, head size): the keys and values of each row's positions. A row takes in
`count` tokens at a time, and `start`, of shape (rows,), says at which position.
"""

from chalklm.ops.elementwise import maximum, minimum, where
from chalklm.ops.movement import concat, permute
from chalklm.ops.primitives import LARGEST
from chalklm.ops.rows import softmax
from chalklm.ops.sources import arange
from chalklm.ops.tensor import Tensor, definition, record


def remember(store: Tensor, k: Tensor, v: Tensor, start: Tensor) -> Tensor:
    """The store with keys and values (rows, count, key heads, head size) laid in. What follows them may be lost."""
    return record("remember", [store, k, v, start], store.shape)


@definition("remember")
def _remember_definition(store: Tensor, k: Tensor, v: Tensor, start: Tensor) -> Tensor:
    """What follows becomes zeros, so that a NaN left by an earlier text cannot spoil a product."""
    rows, count = k.shape[:2]
    latest = concat([k[:, :, None], v[:, :, None]], 2)
    offset = arange(store.shape[1]) - start[:, None]  # (rows, capacity)
    if count > 1:
        places = minimum(maximum(offset, 0), count - 1) + arange(rows)[:, None] * count
        latest = latest.reshape(rows * count, *store.shape[2:])[places]
    before, among = ((offset < end)[..., None, None, None] for end in (0, count))
    return where(before, store, where(among, latest, 0.0))


def attend_to_cache(q: Tensor, store: Tensor, start: Tensor) -> Tensor:
    """Causal attention for queries (rows, count, heads, head size) whose own keys and values are in the store."""
    return record("attend_to_cache", [q, store, start], q.shape)


@definition("attend_to_cache")
def _attend_to_cache_definition(q: Tensor, store: Tensor, start: Tensor) -> Tensor:
    (rows, capacity, _, shared, size), count, by_head = store.shape, q.shape[1], (0, 2, 1, 3, 4)
    keys, values = (store[:, :, n].transpose(1, 2) for n in range(2))  # (rows, key heads, capacity, head size)
    queries = permute(q.reshape(rows, count, shared, -1, size), by_head).reshape(rows, shared, -1, size)
    scores = (queries @ keys.T * size**-0.5).reshape(rows, shared, count, -1, capacity)
    position = (start[:, None] + arange(count))[:, None, :, None, None]
    weights = softmax(where(arange(capacity) > position, -LARGEST, scores)).reshape(rows, shared, -1, capacity)
    return permute((weights @ values).reshape(rows, shared, count, -1, size), by_head).reshape(*q.shape)
