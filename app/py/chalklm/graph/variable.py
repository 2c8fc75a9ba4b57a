"""State that outlives a plan: weights, optimiser moments, the KV cache."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalklm.errors import ChalkError
from chalklm.graph.node import Node, Shape

Array = NDArray[Any]


class Home(Protocol):
    """Where a variable's numbers live once a plan uses them."""

    async def read(self, variable: Variable) -> Array: ...
    def write(self, variable: Variable, values: Array) -> None: ...
    def release(self, variable: Variable) -> None: ...


class Variable(Node):
    """Starts as zeros. Its numbers wait on the host until a back end takes them."""

    __slots__ = ("__weakref__", "home", "waiting")

    def __init__(self, shape: Shape) -> None:
        super().__init__("variable", (), shape)
        self.home: Home | None = None
        self.waiting: Array | None = None

    async def read(self) -> Array:
        if self.home is not None:
            return await self.home.read(self)
        return np.zeros(self.shape, np.float32) if self.waiting is None else self.waiting.copy()

    def write(self, values: ArrayLike) -> None:
        array = np.asarray(values, np.float32, order="C")
        if array.shape != self.shape:
            raise ChalkError(f"These numbers have shape {array.shape}, but shape {self.shape} is needed.")
        if self.home is None:
            self.waiting = array.copy()
        else:
            self.home.write(self, array)
