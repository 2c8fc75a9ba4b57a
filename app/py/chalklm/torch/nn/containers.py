"""Modules that only hold others."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from chalklm.torch.nn.module import Module, Parameter

__all__ = ["ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "Sequential"]


class _Container(Module):
    @property
    def _held(self) -> dict[str, Any]:
        return self._modules

    def _put(self, name: str, member: Any) -> None:
        self.add_module(name, member)

    def __len__(self) -> int:
        return len(self._held)


class _OfParameters(_Container):
    def _kind(self, x: Parameter) -> Any:
        return x.dtype

    @property
    def _held(self) -> dict[str, Any]:
        return self._parameters

    def _put(self, name: str, member: Any) -> None:
        self.register_parameter(name, member if isinstance(member, Parameter) else Parameter(member))

    def extra_repr(self) -> str:
        return "\n".join(
            f"  ({name}): Parameter containing: [{self._kind(x)} of size {'x'.join(map(str, x.shape))}]"
            for name, x in self._held.items()
        )


class _List(_Container):
    def __init__(self, members: Iterable[Any] | None = None) -> None:
        super().__init__()
        self.extend(members or ())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._held.values())

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return list(self._held.values())[index]
        return type(self)().extend(list(self)[index])

    def __setitem__(self, index: int, member: Any) -> None:
        self._put(list(self._held)[index], member)

    def __delitem__(self, index: Any) -> None:
        members = list(self)
        del members[index]
        self._renumber(members)

    def _renumber(self, members: list[Any]) -> None:
        for name in list(self._held):
            delattr(self, name)
        self.extend(members)

    def append(self, member: Any) -> Self:
        self._put(str(len(self)), member)
        return self

    def extend(self, members: Iterable[Any]) -> Self:
        for member in list(members):
            self.append(member)
        return self

    __iadd__ = extend

    def __add__(self, other: Iterable[Any]) -> Self:
        return type(self)().extend([*self, *other])

    def insert(self, index: int, member: Any) -> None:
        self._renumber([*list(self)[:index], member, *list(self)[index:]])

    def pop(self, index: Any) -> Any:
        member = self[index]
        del self[index]
        return member


class ModuleList(_List):
    def _listed_children(self) -> list[tuple[str, str]]:
        """Neighbours that print alike are shown once."""
        runs = [(text, list(run)) for text, run in itertools.groupby(super()._listed_children(), lambda x: x[1])]
        return [(f"{run[0][0]}-{run[-1][0]}", f"{len(run)} x {text}") if run[1:] else run[0] for text, run in runs]


class ParameterList(_OfParameters, _List):
    pass


class Sequential(_List):
    def __init__(self, *modules: Any) -> None:
        named = modules[0] if len(modules) == 1 and isinstance(modules[0], Mapping) else None
        super().__init__(modules if named is None else ())
        for name, module in (named or {}).items():
            self.add_module(name, module)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Sequential(dict(list(self._modules.items())[index]))
        return super().__getitem__(index)

    def forward(self, input: Any) -> Any:
        for module in self._modules.values():
            input = module(input)
        return input


class ModuleDict(_Container):
    def __init__(self, members: Any = None) -> None:
        super().__init__()
        self.update(members or {})

    def update(self, members: Any) -> None:
        for name, member in dict(members).items():
            self._put(name, member)

    def __getitem__(self, name: str) -> Any:
        return self._held[name]

    def __setitem__(self, name: str, member: Any) -> None:
        self._put(name, member)

    def __delitem__(self, name: str) -> None:
        delattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._held)

    def pop(self, key: str) -> Any:
        member = self[key]
        del self[key]
        return member

    def keys(self) -> Any:
        return self._held.keys()

    def values(self) -> Any:
        return self._held.values()

    def items(self) -> Any:
        return self._held.items()


class ParameterDict(_OfParameters, ModuleDict):
    def _kind(self, x: Parameter) -> Any:
        return x.type()

    def update(self, members: Any) -> None:
        """PyTorch sorts a plain dict's keys here, though not in a ModuleDict."""
        super().update(sorted(members.items()) if type(members) is dict else members)
