"""What models are built from: parameters, and modules that hold them."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal, Self

import numpy as np

from chalklm.errors import ChalkError
from chalklm.graph import Array, Held, Node, marked
from chalklm.graph.graph import ancestry
from chalklm.ops import State, Tensor, read_all
from chalklm.ops.context import context, within
from chalklm.ops.lazy import PENDING

Role = Literal["hidden", "embedding", "head"]


class Parameter(State):
    """Numbers that training changes. They start at `value`, plus normal noise of size `std`.

    Optimisers treat the tables at the two ends of a model ("embedding" and "head") apart from the rest.
    """

    def __init__(self, *shape: int, std: float = 0.0, value: float = 0.0, role: Role = "hidden") -> None:
        super().__init__(shape)
        self.std, self.value, self.role = std, value, role


class _Training:
    """Not a property, since a module may have an attribute of its own by this name."""

    def __get__(self, module: object, kind: type) -> bool:
        return context().training


class Module:
    """Set parameters, states and modules as attributes, alone or in lists and dictionaries, and write `forward`."""

    forward: Any
    training = _Training()

    def __call__(self, *inputs: Any, **options: Any) -> Tensor:
        scope, recording = vars(self).get("_scope"), context().recording
        with marked(scope=scope), within(in_model=True):
            result: Tensor = self.forward(*inputs, **options)
        if recording and scope and isinstance(result, Tensor):
            recording.activations[scope] = result.node
        return result

    def __setattr__(self, name: str, value: Any) -> None:
        """In `forward`, giving a State's attribute a new value assigns to that State."""
        old = vars(self).get(name)
        if isinstance(value, Tensor) and not isinstance(value, State):
            if not context().in_model:
                PENDING.pop(id(value), None)  # it follows the weights that it is made of
            elif isinstance(old, State) and not isinstance(old, Parameter):
                return old.assign(value)
            elif isinstance(old, Tensor) and _is_running_total(old.node, value.node):
                raise ChalkError(
                    f"self.{name} would not keep this value until the next step. Give the result another name, "
                    f"or make self.{name} a State(shape) from chalklm.ops in __init__."
                )
        super().__setattr__(name, value)

    def members(self) -> list[tuple[str, Module | Tensor]]:
        """Every module and tensor inside, by dotted name.

        Those in dictionaries and lists of lists come last, so that none takes over a name that a checkpoint uses.
        """
        return [(name, member) for name, member, _ in sorted(_inside(self, "", 0, ()), key=lambda found: found[2])]

    def parameters(self) -> dict[str, Parameter]:
        return {name: state for name, state in states_of(self).items() if isinstance(state, Parameter)}

    def matching(self, patterns: Sequence[str]) -> dict[str, Parameter]:
        """The parameters that any of these globs names, such as "blocks.*.mlp.*". Each glob must name one."""
        parameters = self.parameters()
        found: set[str] = set()
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            names = [pattern] if pattern in parameters else [name for name in parameters if fnmatchcase(name, pattern)]
            if not names:
                some = ", ".join(list(parameters)[:3])
                raise ChalkError(f"No weight has a name like {pattern!r:.60}. This model's names begin: {some}.")
            found.update(names)
        return {name: parameter for name, parameter in parameters.items() if name in found}

    def initialise(self, seed: int) -> Self:
        for name, parameter in self.parameters().items():
            if parameter.std or parameter.value or parameter.variable.home or parameter.variable.waiting is not None:
                noise = np.random.default_rng([seed, zlib.crc32(name.encode())])
                parameter.write(parameter.value + parameter.std * noise.standard_normal(parameter.shape, np.float32))
        return self

    async def read_weights(self) -> dict[str, Array]:
        states = states_of(self)
        return dict(zip(states, await read_all(states.values()), strict=True))

    def write_weights(self, weights: Mapping[str, Held], partly: bool = False) -> None:
        """All of them, or none if any has the wrong shape or, unless `partly`, is missing."""
        states = states_of(self)
        for name in sorted(weights.keys() | (() if partly else states.keys())):
            given = f"shape {weights[name].shape}" if name in weights else "nothing"
            wanted = f"shape {states[name].shape}" if name in states else "nothing"
            if given != wanted:
                raise ChalkError(f"These weights are for another model: {name!r:.60} holds {given} and needs {wanted}.")
        for name, values in weights.items():
            states[name].write(values)


def states_of(module: Module) -> dict[str, State]:
    """Its parameters, and whatever else a checkpoint must hold. Each goes by its first name."""
    names: dict[int, tuple[str, State]] = {}
    for name, member in module.members():
        if isinstance(member, State):
            names.setdefault(id(member), (name, member))
    return dict(names.values())


def _inside(holder: Any, prefix: str, depth: int, above: tuple[int, ...]) -> Iterator[tuple[str, Any, int]]:
    """With how far each lies in containers: 0 for an attribute, or a list that is one."""
    items = vars(holder) if isinstance(holder, Module) else holder
    for key, value in items.items() if isinstance(items, dict) else enumerate(items):
        if isinstance(value, Module | Tensor):
            yield f"{prefix}{key}", value, depth
        if isinstance(value, Module | list | tuple | dict) and id(value) not in (*above, id(holder)):
            deeper = isinstance(value, dict) or not (isinstance(value, Module) or isinstance(holder, Module))
            yield from _inside(value, f"{prefix}{key}.", depth + deeper, (*above, id(holder)))


def _is_running_total(old: Node, new: Node) -> bool:
    """Whether something that `__init__` made is being updated from the batch. Only `forward` makes relaxed nodes."""
    return not old.relaxed and old in (nodes := ancestry([new])) and any(node.op == "input" for node in nodes)


def count_parameters(module: Module) -> int:
    return sum(parameter.size for parameter in module.parameters().values())


def block_of(node: Node) -> str:
    """The member of a list of modules that made this node, such as "blocks.3"."""
    found = re.match(r".*?\.\d+", node.scope)
    return found[0] if found else ""
