"""Tensors that keep their numbers from one step to the next."""

import asyncio
import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from chalklm.graph import Array, Node, Packed, Storage, Variable
from chalklm.ops.context import context
from chalklm.ops.dtypes import DType, checked
from chalklm.ops.lazy import before_changing, numbers_of
from chalklm.ops.movement import broadcast
from chalklm.ops.tensor import Tensor, as_tensor


class State(Tensor):
    """Starts at `value`, and changes only when it is assigned to."""

    def __init__(self, shape: Sequence[int], value: float = 0.0, dtype: DType = "f32") -> None:
        self.variable, self.dtype = Variable(tuple(shape)), checked(dtype)
        if value:
            self.variable.write(np.full(shape, value, np.float32))
        if (now := context()).stream and now.recording is None:
            now.stream.made(self)

    @property
    def node(self) -> Node:  # type: ignore[override]
        """In a function that is traced, what it was last assigned there."""
        recording = context().recording
        return recording.assigned.get(self.variable, self.variable) if recording else self.variable

    def assign(self, value: Tensor | ArrayLike) -> None:
        """From here on it holds this value. No gradient flows back through an assignment."""
        assign_all({self: as_tensor(value)})

    async def read(self) -> Array:
        return await self.variable.read()

    async def read_packed(self) -> Packed | None:
        """Its numbers as they are kept, unless that is as f32."""
        held = None if self.storage == "f32" else await self.variable.held()
        return held if isinstance(held, Packed) else None

    @property
    def storage(self) -> Storage:
        """Packed numbers stay packed until others are written, or a plan that assigns to it is compiled."""
        return self.variable.storage

    def write(self, values: ArrayLike | Packed) -> None:
        before_changing([self.variable])
        self.variable.write(values)

    def reserve(self, storage: Storage) -> None:
        """Become zeros in this storage, so that a back end can say what memory a model would take."""
        before_changing([self.variable])
        self.variable.reserve(storage)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = copy.copy(self)
        twin.variable = Variable(self.variable.shape)
        if isinstance(self.variable.waiting, Packed):
            twin.variable.write(self.variable.waiting)
        elif self.variable.home is not None or self.variable.waiting is not None:
            twin.variable.write(numbers_of(self.variable))
        return twin


def assign_all(values: Mapping[State, Tensor]) -> None:
    new = {state.variable: broadcast(value.astype(state.dtype), state.shape).node for state, value in values.items()}
    if recording := context().recording:
        recording.assigned.update({variable: Node("copy", [node], node.shape) for variable, node in new.items()})
    else:
        before_changing(new, new)


async def read_all(states: Iterable[State | Variable]) -> list[Array]:
    """Side by side, since each read waits for a journey to the device."""
    return await asyncio.gather(*(state.read() for state in states))
