"""State that outlives a plan: weights, optimiser moments, the KV cache."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalklm.errors import ChalkError
from chalklm.graph.node import Node, Shape
from chalklm.graph.packed import Packed, Storage, checked, stored_bytes

Array = NDArray[Any]
Held = Array | Packed  # a variable's numbers as it keeps them


def as_numbers(held: Held) -> Array:
    return held.numbers() if isinstance(held, Packed) else held


class Home(Protocol):
    """Where a variable's numbers live once a plan uses them."""

    async def read(self, variable: Variable) -> Held: ...
    def read_now(self, variable: Variable) -> Held: ...
    def write(self, variable: Variable, values: Held) -> None: ...
    def adopt(self, variable: Variable) -> None: ...
    def release(self, variable: Variable) -> None: ...


class Variable(Node):
    """Starts as zeros. Its numbers wait on the host until a back end takes them, and stay in the form last written."""

    __slots__ = ("__weakref__", "changes", "home", "repackings", "storage", "waiting")

    def __init__(self, shape: Shape) -> None:
        super().__init__("variable", (), shape)
        self.home: Home | None = None
        self.waiting: Held | None = None
        self.storage: Storage = "f32"
        self.changes = 0  # goes up whenever it is written, or a plan that updates it is run
        self.repackings = 0  # and this whenever its storage changes

    @property
    def nbytes(self) -> int:
        return stored_bytes(self.size, self.storage)

    async def read(self) -> Array:
        return as_numbers(await self.held())

    def read_now(self) -> Array:
        return as_numbers(self.held_now())

    async def held(self) -> Held:
        return self.held_now() if self.home is None else await self.home.read(self)

    def held_now(self) -> Held:
        """A GPU cannot answer this."""
        if self.home is not None:
            return self.home.read_now(self)
        if self.waiting is None:
            return self.zeros()
        return self.waiting if isinstance(self.waiting, Packed) else self.waiting.copy()

    def zeros(self) -> Held:
        return self.from_bytes(np.zeros(self.nbytes, np.uint8))

    def from_bytes(self, data: Array) -> Held:
        """What a device's memory means. There may be padding at its end."""
        data = data[: self.nbytes]
        if self.storage == "f32":
            return data.view(np.float32).reshape(self.shape)
        return Packed(self.storage, data.view(np.uint16), self.shape)

    def write(self, values: ArrayLike | Packed) -> None:
        held = values if isinstance(values, Packed) else np.asarray(values, np.float32, order="C")
        if held.shape != self.shape:
            raise ChalkError(f"These numbers have shape {held.shape}, but shape {self.shape} is needed.")
        home, storage = self.home, held.storage if isinstance(held, Packed) else "f32"
        self.changes += 1
        if home is not None and storage == self.storage:
            home.write(self, held)
            return
        self.waiting = held if isinstance(held, Packed) else held.copy()
        self._become(storage)
        if home is not None:  # if there is no room for them there, the numbers go on waiting
            home.adopt(self)
            home.write(self, held)
            self.home, self.waiting = home, None

    def reserve(self, storage: Storage) -> None:
        """Zeros in this storage, which take no memory yet. They are enough to plan with."""
        self._become(storage if storage == "f32" else checked(storage))
        self.waiting, self.changes = None, self.changes + 1

    def _become(self, storage: Storage) -> None:
        if self.home is not None or storage != self.storage:
            self.repackings += 1
        if self.home is not None:
            self.home.release(self)
        self.home, self.storage = None, storage


def as_bytes(held: Held) -> memoryview:
    array = held.bits if isinstance(held, Packed) else np.ascontiguousarray(held, np.float32)
    return array.reshape(-1).view(np.uint8).data
