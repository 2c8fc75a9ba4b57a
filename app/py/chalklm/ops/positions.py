"""Rotary position embedding."""

import functools

import numpy as np

from chalklm.ops.movement import broadcast, concat
from chalklm.ops.sources import constant
from chalklm.ops.tensor import Gradients, ShapeError, Tensor, definition, gradient, record


def rope(x: Tensor, base: float = 10000.0) -> Tensor:
    """Turn each pair of neighbouring elements by an angle that grows with position. An odd last element stays."""
    if x.ndim != 4:
        raise ShapeError(f"rope needs shape (batch, time, heads, head size), not {x.shape}.")
    time, size = x.shape[1], x.shape[3]
    if size % 2:
        return concat([rope(x[..., :-1], base), x[..., -1:]], -1) if size > 1 else x
    return record("rope", [x, broadcast(_turns(time, size, base), x.shape)], x.shape, sign=1)


@functools.lru_cache(8)
def _turns(time: int, size: int, base: float) -> Tensor:
    """Cosine and sine for each pair. A table, since shaders promise little accuracy for large angles."""
    angles = np.arange(time)[:, None] * base ** (-np.arange(0, size, 2) / size)
    return constant(np.stack([np.cos(angles), np.sin(angles)], -1).reshape(1, time, 1, size))


@definition("rope")
def _rope_definition(x: Tensor, turns: Tensor, sign: int) -> Tensor:
    pairs, turns = x.reshape(*x.shape[:-1], -1, 2), turns.reshape(*x.shape[:-1], -1, 2)
    a, b, cos, sin = pairs[..., :1], pairs[..., 1:], turns[..., :1], turns[..., 1:] * sign
    return concat([a * cos - b * sin, a * sin + b * cos], -1).reshape(*x.shape)


@gradient("rope")
def _rope_gradient(g: Tensor, y: Tensor, x: Tensor, turns: Tensor, sign: int) -> Gradients:
    return record("rope", [g, turns], x.shape, sign=-sign), None
