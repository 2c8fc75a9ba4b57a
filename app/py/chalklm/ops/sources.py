"""Ops that make a tensor from nothing."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from chalklm.graph import Node, current_trace
from chalklm.ops.tensor import Tensor, record

LARGEST = 3e38  # stands in for infinity, which shaders cannot write


def feed(name: str, shape: Sequence[int]) -> Tensor:
    """Numbers that are handed over each time the plan runs."""
    inputs = current_trace().inputs
    if name not in inputs:
        inputs[name] = Node("input", (), shape, name=name)
    return Tensor(inputs[name])


def full(shape: Sequence[int], value: float) -> Tensor:
    value = float(value)
    return record("fill", (), shape, value=value if abs(value) <= LARGEST else math.copysign(LARGEST, value))


def constant(values: ArrayLike) -> Tensor:
    """Fixed numbers, from a list or a NumPy array."""
    array = np.array(values, np.float32, order="C").clip(-LARGEST, LARGEST)
    return record("constant", (), array.shape, values=array)


def arange(count: int) -> Tensor:
    """0, 1, … up to count - 1."""
    return record("arange", (), (count,))


def random_key() -> Tensor:
    """(seed, step). A random number is a hash of these, the op's own number and the element's index."""
    return feed("key", (2,)) if current_trace().training else constant([0, 0])


def random(shape: Sequence[int]) -> Tensor:
    """Uniform in [0, 1): new at each step of training and fixed outside it. The same on every back end."""
    return record("random", [random_key()], shape, draw=next(current_trace().draws))
