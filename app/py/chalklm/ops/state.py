"""Tensors that keep their numbers from one run of a plan to the next."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence

from numpy.typing import ArrayLike

from chalklm.graph import Array, Graph, Variable
from chalklm.ops.movement import broadcast
from chalklm.ops.tensor import Tensor


class State(Tensor):
    """Starts as zeros."""

    node: Variable

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__(Variable(tuple(shape)))

    async def read(self) -> Array:
        return await self.node.read()

    def write(self, values: ArrayLike) -> None:
        self.node.write(values)


async def read_all(states: Iterable[State]) -> list[Array]:
    """Side by side, since some browsers take 100 ms to answer each read."""
    return await asyncio.gather(*(state.read() for state in states))


def make_graph(outputs: Mapping[str, Tensor], updates: Mapping[State, Tensor] | None = None) -> Graph:
    """A plan that gives `outputs`, and then replaces each state by its update."""
    return Graph(
        {name: tensor.node for name, tensor in outputs.items()},
        {state.node: broadcast(new, state.shape).node for state, new in (updates or {}).items()},
    )
