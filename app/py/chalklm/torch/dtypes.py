"""PyTorch's kinds of number, its names for shapes and devices, and its rule for mixing kinds."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

from chalklm.torch.errors import NotCoveredError

BOOLEAN, INTEGRAL, FLOATING = range(3)


class dtype:
    is_complex = False

    def __init__(self, name: str, family: int, itemsize: int) -> None:
        self.name, self.family, self.itemsize = name, family, itemsize
        self.is_floating_point = family == FLOATING
        self._numpy: np.dtype[Any] | None = None if name == "bfloat16" else np.dtype(name)

    @property
    def numpy(self) -> np.dtype[Any]:
        if self._numpy is None:
            raise NotCoveredError("A tensor of torch.bfloat16", "Use torch.float32.")
        return self._numpy

    def __repr__(self) -> str:
        return f"torch.{self.name}"

    def __deepcopy__(self, memo: dict[int, Any]) -> dtype:
        return self


boolean = dtype("bool", BOOLEAN, 1)
uint8, int8 = dtype("uint8", INTEGRAL, 1), dtype("int8", INTEGRAL, 1)
int16, int32, int64 = dtype("int16", INTEGRAL, 2), dtype("int32", INTEGRAL, 4), dtype("int64", INTEGRAL, 8)
float16, bfloat16 = dtype("float16", FLOATING, 2), dtype("bfloat16", FLOATING, 2)
float32, float64 = dtype("float32", FLOATING, 4), dtype("float64", FLOATING, 8)

_ALL = boolean, uint8, int8, int16, int32, int64, float16, bfloat16, float32, float64
NAMED = {each.name: each for each in _ALL}
NAMED |= {"short": int16, "int": int32, "long": int64, "half": float16, "float": float32, "double": float64}
ON_DEVICE = boolean, int32, int64, float16, float32  # which a back end's f32 can stand for
USUAL = boolean, int64, float32  # by family
_FROM_NUMPY = {each.numpy: each for each in _ALL if each is not bfloat16}
_FROM_PYTHON: dict[Any, dtype] = {bool: boolean, int: int64, float: float64}


def of_numpy(kind: np.dtype[Any]) -> dtype:
    if kind not in _FROM_NUMPY:
        if kind.kind in "cu":
            raise NotCoveredError(f"A tensor of {kind}", "Convert the numbers to int64 or float32 first.")
        raise TypeError(f"A tensor holds numbers, not {kind}.")
    return _FROM_NUMPY[kind]


def as_dtype(given: Any) -> dtype:
    if (found := _FROM_PYTHON.get(given, given)) not in _ALL:
        raise TypeError(f"dtype must be one of torch's, such as torch.float32, not {given!r}.")
    return found


def promote_types(a: dtype, b: dtype) -> dtype:
    if {a, b} == {uint8, int8}:
        return int16
    return max(a, b, key=lambda each: (each.family, each.itemsize))


def promoted(operands: Iterable[tuple[dtype, int]]) -> dtype:
    """Each has a rank: 0 with axes, 1 without, 2 a Python number. A later rank counts only if its family is wider."""
    ranks: dict[int, dtype] = {}
    for kind, rank in operands:
        ranks[rank] = promote_types(ranks.get(rank, kind), kind)
    return max((ranks[rank] for rank in sorted(ranks)), key=lambda each: each.family)


class Size(tuple[int, ...]):
    __slots__ = ()

    def numel(self) -> int:
        return math.prod(self)

    def __getitem__(self, key: SupportsIndex | slice) -> Any:
        found = tuple.__getitem__(self, key)
        return Size(found) if isinstance(found, tuple) else found

    def __add__(self, other: tuple[Any, ...]) -> Size:
        return Size((*self, *other))

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


class device:
    """A name only. Every tensor computes on the one back end, and calls that "cpu"."""

    def __init__(self, type: str | int | device, index: int | None = None) -> None:
        self.type, _, number = (f"cuda:{type}" if isinstance(type, int) else str(type)).partition(":")
        self.index = int(number) if number else index
        if self.type not in ("cpu", "cuda", "mps"):
            raise NotCoveredError(f"The device {self.type!r}", 'Use "cpu" or "cuda".')

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"device(type={self.type!r}" + (")" if self.index is None else f", index={self.index})")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


CPU = device("cpu")


class finfo:
    def __init__(self, type: dtype = float32) -> None:
        facts = np.finfo(as_dtype(type).numpy)
        self.min, self.max, self.eps = float(facts.min), float(facts.max), float(facts.eps)
        self.tiny, self.bits = float(facts.tiny), facts.bits


class iinfo:
    def __init__(self, type: dtype) -> None:
        facts = np.iinfo(as_dtype(type).numpy)
        self.min, self.max, self.bits = facts.min, facts.max, facts.bits
