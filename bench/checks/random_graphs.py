"""Random programs of general ops, to find what fusion and memory planning get wrong. NumPy is the reference."""

import random
from collections.abc import Callable

import numpy as np

from chalklm import ops
from chalklm.backends import Backend
from chalklm.backends.numpy import NumpyBackend
from chalklm.graph import Array
from chalklm.ops import State, Tensor
from chalklm.ops.state import assign_all

_LENGTHS = (1, 2, 3, 4, 4, 7, 8, 8, 12, 20)


def _grow(chance: random.Random, made: list[Tensor], new: Callable[..., Tensor]) -> Tensor:
    """One more op on earlier tensors. All are smooth and keep their numbers near 1."""
    x = chance.choice(made[-4:])
    twin = chance.choice([other for other in made if other.shape == x.shape])
    axis, length = chance.randrange(x.ndim), chance.choice(_LENGTHS)
    start = chance.randrange(x.shape[axis])
    moves: list[Callable[[], Tensor]] = [
        lambda: 0.5 * (x + twin),
        lambda: ops.tanh(x * twin),
        lambda: x - new(*[n if chance.random() < 0.5 else 1 for n in x.shape]),
        lambda: ops.gelu(x),
        lambda: ops.relu2(ops.sin(x)),
        lambda: ops.dropout(x, 0.25),
        lambda: x.mean(axis, keepdims=True) + x,
        lambda: x.mean(axis, keepdims=True),
        lambda: ops.softmax(x),
        lambda: ops.rms_norm(x, 0.1),
        lambda: x @ new(x.shape[-1], length) / x.shape[-1],
        lambda: x @ twin.T / x.shape[-1],
        lambda: x.transpose(axis, -1),
        lambda: x.reshape(-1, x.shape[axis]),
        lambda: x[(slice(None),) * axis + (slice(start, None, chance.choice((1, 1, 2))),)],
        lambda: ops.concat([x, twin], axis),
        lambda: x[ops.constant([chance.randrange(x.shape[0]) for _ in range(length)])],
    ]
    grown = chance.choice(moves)()
    return grown if grown.size <= 20_000 else x


async def run_random_graph(backend: Backend, seed: int, length: int = 10) -> dict[str, Array]:
    """Two runs of a program that gives values and gradients, and updates its state from them."""
    chance, numbers, states = random.Random(seed), np.random.RandomState(seed), []

    def new(*shape: int) -> State:
        states.append(state := State(shape))
        state.write(numbers.standard_normal(shape))
        return state

    def traced() -> dict[str, Tensor]:
        shape = [chance.choice(_LENGTHS) for _ in range(chance.choice((2, 3)))]
        first, second = new(*shape), new(*shape)
        made: list[Tensor] = [first, second]
        for _ in range(length):
            made.append(_grow(chance, made, new))
        found = ops.grad(ops.sin(made[-1]).mean() + ops.cos(chance.choice(made)).mean(), states)
        updates = {state: state - gradient for state, gradient in zip(states, found, strict=True)}
        updates[first], updates[second] = updates[second], first  # each needs the other's old value
        outputs = {"last": Tensor(made[-1].node), "some": Tensor(chance.choice(made).node)}
        assign_all(updates)
        return outputs

    graph = ops.graph_of(traced, training=True)
    program = await backend.compile(graph)
    results = dict(await program.run({"key": np.array([[seed, 0], [seed, 1]])}, 2))
    program.close()
    return results | {f"state {n}": await state.read() for n, state in enumerate(states)}


async def differences(backend: Backend, seed: int, length: int = 10) -> list[str]:
    """The names of the results that differ from NumPy's."""
    ours, reference = [await run_random_graph(each, seed, length) for each in (backend, NumpyBackend())]
    return [name for name in reference if not np.allclose(ours[name], reference[name], rtol=1e-4, atol=1e-4)]
