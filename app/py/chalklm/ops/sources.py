"""Ops that make a tensor from nothing."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from chalklm.graph import Node
from chalklm.ops import primitives
from chalklm.ops.context import context
from chalklm.ops.dtypes import dtype_of
from chalklm.ops.stream import KEY
from chalklm.ops.tensor import Tensor, as_tensor, record

_loose_draws = itertools.count()  # outside any trace or run


def full(shape: Sequence[int], value: float) -> Tensor:
    return Tensor(primitives.fill(shape, value), dtype_of(np.asarray(value)))


def constant(values: ArrayLike) -> Tensor:
    """Fixed numbers, from a list or a NumPy array."""
    return as_tensor(values)


def arange(count: int) -> Tensor:
    """0, 1, … up to count - 1."""
    return Tensor(Node("arange", (), (count,)), "i32")


def next_draw() -> tuple[Tensor, int]:
    """A key, which is (seed, step), and the op's own number. A random number is a hash of these and its index."""
    training, recording, stream, _ = context()
    if recording is None:
        return (constant(stream.next_key()), 0) if stream else (constant([0, next(_loose_draws) % 2**24]), 0)
    if not training:
        return constant([0, 0]), next(recording.draws)
    if recording.key is None:
        recording.key = Node("input", (), (2,), name=KEY)
        recording.examples[recording.key] = np.array([stream.seed, stream.step] if stream else [0, 0]) % 2**24
    return Tensor(recording.key), next(recording.draws)


def random(shape: Sequence[int]) -> Tensor:
    """Uniform in [0, 1): new at each step of training and fixed outside it. The same on every back end."""
    key, draw = next_draw()
    return record("random", [key], shape, draw=draw)
