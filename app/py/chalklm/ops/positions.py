"""Rotary position embedding."""

import functools
from collections.abc import Sequence

import numpy as np

from chalklm.graph import Array
from chalklm.ops.movement import broadcast, concat, split
from chalklm.ops.primitives import ShapeError
from chalklm.ops.sources import constant
from chalklm.ops.tensor import Gradients, Tensor, definition, gradient, record


def rope(
    x: Tensor,
    base: float = 10000.0,
    *,
    frequencies: Sequence[float] | Array | None = None,
    scale: float = 1.0,
    halves: bool = False,
) -> Tensor:
    """Turn each pair of elements by an angle that grows with position. An odd last element stays.

    A pair is two neighbours, or with `halves` one element from each half of a head. It turns by its frequency, in
    radians a position, and is multiplied by `scale`. Unless they are given, the frequencies fall from 1 to 1 / `base`.
    """
    if x.ndim != 4:
        raise ShapeError(f"rope needs shape (batch, time, heads, head size), not {x.shape}.")
    time, size = x.shape[1], x.shape[3]
    if size == 1:
        return x
    if size % 2:
        return concat([rope(x[..., :-1], base, frequencies=frequencies, scale=scale, halves=halves), x[..., -1:]], -1)
    speeds = base ** (-np.arange(0, size, 2) / size) if frequencies is None else np.asarray(frequencies, float)
    if speeds.shape != (size // 2,):
        raise ShapeError(f"rope needs {size // 2} frequencies for a head size of {size}, not shape {speeds.shape}.")
    turns = broadcast(_turns(time, tuple(speeds.tolist()), scale, halves), x.shape)
    return record("rope", [x, turns], x.shape, sign=1, halves=halves)


@functools.lru_cache(8)
def _turns(time: int, frequencies: tuple[float, ...], scale: float, halves: bool) -> Tensor:
    """Cosine and sine, laid out as each pair is. A table, since shaders promise little accuracy for large angles."""
    angles = np.arange(time)[:, None] * np.array(frequencies)
    return constant(scale * np.stack([np.cos(angles), np.sin(angles)], 1 if halves else 2).reshape(1, time, 1, -1))


@definition("rope")
def _rope_definition(x: Tensor, turns: Tensor, sign: int, halves: bool) -> Tensor:
    shape = x.shape if halves else (*x.shape[:-1], -1, 2)
    (a, b), (cos, sin) = split(x.reshape(*shape), 2), split(turns.reshape(*shape), 2)
    sin = sin * sign
    return concat([a * cos - b * sin, a * sin + b * cos], -1).reshape(*x.shape)


@gradient("rope")
def _rope_gradient(g: Tensor, y: Tensor, x: Tensor, turns: Tensor, sign: int, halves: bool) -> Gradients:
    return record("rope", [g, turns], x.shape, sign=-sign, halves=halves), None
