"""What models are built from: parameters, and modules that hold them."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

import numpy as np

from chalklm.errors import ChalkError
from chalklm.graph import Array, current_trace, tracing
from chalklm.models.config import GPTConfig
from chalklm.ops import State, Tensor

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

    def initialise(self, seed: int) -> Self:
        for name, parameter in self.parameters().items():
            if parameter.std or parameter.value or parameter.node.home or parameter.node.waiting is not None:
                noise = np.random.default_rng([seed, zlib.crc32(name.encode())])
                parameter.write(parameter.value + parameter.std * noise.standard_normal(parameter.shape, np.float32))
        return self

    async def read_weights(self) -> dict[str, Array]:
        return {name: await parameter.read() for name, parameter in self.parameters().items()}

    def write_weights(self, weights: Mapping[str, Array]) -> None:
        """All of them, or none if any is missing or has the wrong shape."""
        parameters = self.parameters()
        for name in sorted(parameters.keys() | weights.keys()):
            given = f"shape {weights[name].shape}" if name in weights else "nothing"
            wanted = f"shape {parameters[name].shape}" if name in parameters else "nothing"
            if given != wanted:
                raise ChalkError(f"These weights are for another model: {name} holds {given} and needs {wanted}.")
        for name, parameter in parameters.items():
            parameter.write(weights[name])


class LanguageModel(Module):
    """Turns token ids (batch, time) into scores for each next token (batch, time, vocabulary)."""

    def __init__(self, config: GPTConfig) -> None:
        self.config = config

    def logits(self, ids: Tensor) -> Tensor:
        """Trace the model, with each node marked by the module that made it."""
        for name, member in self.members():
            if isinstance(member, Module):
                vars(member)["_scope"] = name
        logits = self(ids)
        wanted = (*ids.shape, self.config.vocab_size)
        if not isinstance(logits, Tensor) or logits.shape != wanted:
            raise ChalkError(f"The model must return a tensor of shape {wanted}, a score for each token, not {logits}.")
        return logits
