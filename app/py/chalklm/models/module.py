"""What models are built from: parameters, and modules that hold them."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal, Self

import numpy as np

from chalklm.errors import ChalkError
from chalklm.graph import Array, current_trace, tracing
from chalklm.ops import State, Tensor, read_all

Role = Literal["hidden", "embedding", "head"]


class Parameter(State):
    """Numbers that training changes. They start at `value`, plus normal noise of size `std`.

    Optimisers treat the tables at the two ends of a model ("embedding" and "head") apart from the rest.
    """

    def __init__(self, *shape: int, std: float = 0.0, value: float = 0.0, role: Role = "hidden") -> None:
        super().__init__(shape)
        self.std, self.value, self.role = std, value, role


class Module:
    """Set parameters, modules and lists of them as attributes, and write `forward`."""

    forward: Any

    def __call__(self, *inputs: Any, **options: Any) -> Tensor:
        with tracing(scope=getattr(self, "_scope", current_trace().scope)) as trace:
            result: Tensor = self.forward(*inputs, **options)
            if isinstance(result, Tensor):
                trace.results[trace.scope] = result.node
        return result

    def members(self, prefix: str = "") -> Iterator[tuple[str, Module | Parameter]]:
        """Every module and parameter inside, by dotted name."""
        for name, value in vars(self).items():
            listed = isinstance(value, list | tuple)
            for path, member in ((f"{name}.{n}", item) for n, item in enumerate(value)) if listed else [(name, value)]:
                if isinstance(member, Module | Parameter):
                    yield prefix + path, member
                if isinstance(member, Module):
                    yield from member.members(f"{prefix}{path}.")

    def parameters(self) -> dict[str, Parameter]:
        """A parameter that is used in several places goes by its first name."""
        names: dict[int, tuple[str, Parameter]] = {}
        for name, member in self.members():
            if isinstance(member, Parameter):
                names.setdefault(id(member), (name, member))
        return dict(names.values())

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
            if parameter.std or parameter.value or parameter.node.home or parameter.node.waiting is not None:
                noise = np.random.default_rng([seed, zlib.crc32(name.encode())])
                parameter.write(parameter.value + parameter.std * noise.standard_normal(parameter.shape, np.float32))
        return self

    async def read_weights(self) -> dict[str, Array]:
        parameters = self.parameters()
        return dict(zip(parameters, await read_all(parameters.values()), strict=True))

    def write_weights(self, weights: Mapping[str, Array]) -> None:
        """All of them, or none if any is missing or has the wrong shape."""
        parameters = self.parameters()
        for name in sorted(parameters.keys() | weights.keys()):
            given = f"shape {weights[name].shape}" if name in weights else "nothing"
            wanted = f"shape {parameters[name].shape}" if name in parameters else "nothing"
            if given != wanted:
                raise ChalkError(f"These weights are for another model: {name!r:.60} holds {given} and needs {wanted}.")
        for name, parameter in parameters.items():
            parameter.write(weights[name])


def count_parameters(module: Module) -> int:
    return sum(parameter.size for parameter in module.parameters().values())
