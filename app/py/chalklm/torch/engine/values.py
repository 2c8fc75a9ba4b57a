"""What a tensor holds: numbers, or the call that will give them. A value is one state of a tensor."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalklm.graph import Array, Shape
from chalklm.torch import dtypes
from chalklm.torch.dtypes import Size, dtype

# A value's flags.
PENDING = 1  # it has no numbers yet
TRACKED = 2  # it requires a gradient
DEFERRED = 4  # calls on it are noted for the device, and not made at once by NumPy
OWN = 8  # its array may be written in place, as no noted call reads it
ALIAS = 16  # its array is a view, or the program has it too
RESIDENT = 32  # it stays on the device between steps
WEIGHT = 64  # it is the value of a leaf
REPLAY = 128  # it has numbers, but a pending gradient must go through its call
FREED = 256  # backward() has gone through it
LOST = 512  # its numbers were overwritten, or could not be worked out
TRACED = 1024  # it depends on a tensor of a function that `ops` is tracing
HUGE = 2048  # it has whole numbers that f32 cannot hold
LOWER, UPPER = 4096, 8192  # it is tril(ones) or triu(ones, 1), which is all that a causal mask is made from
UNREPEATABLE = 16384  # its dropout would fall otherwise if it were worked out again

LARGEST_WHOLE = 2**24


class Spec:
    """A shape and a dtype. There is one object for each, so that it is quick to hash."""

    __slots__ = ("dtype", "shape", "size", "sizes")

    def __init__(self, shape: Shape, kind: dtype) -> None:
        self.shape, self.dtype, self.size, self.sizes = shape, kind, math.prod(shape), Size(shape)


@functools.lru_cache(2**16)
def spec_of(shape: Shape, kind: dtype) -> Spec:
    return Spec(tuple(shape), kind)


class Varying(float):
    """A Python number that will differ at the next step, and so is never compiled into a plan."""


_serials = itertools.count()
_orphans: list[Sequence[Any]] = []


class Value:
    __slots__ = ("__weakref__", "array", "flags", "inputs", "place", "serial", "spec", "step", "watch")

    def __init__(
        self, spec: Spec, flags: int, step: Any = None, inputs: Sequence[Any] = (), array: Array | None = None
    ) -> None:
        self.spec = spec
        self.flags = flags
        self.step = step
        self.inputs = inputs  # values and Python numbers
        self.array = array  # its numbers, if the host has them
        self.place: Any = None  # where else they are: in a variable, on their way back, or in a trace
        self.watch: Any = None  # who wants its gradient
        self.serial = next(_serials)

    def __del__(self, orphans: list[Sequence[Any]] = _orphans) -> None:
        """As for a node, a loop frees a long chain, which would overflow WebAssembly's stack."""
        if orphans:
            orphans.append(self.inputs)
            self.inputs = ()
        elif self.inputs:
            orphans.append(())
            self.inputs = ()
            while len(orphans) > 1:
                orphans.pop()
            orphans.clear()


def holding(array: Array, flags: int = OWN) -> Value:
    return Value(spec_of(array.shape, dtypes.of_numpy(array.dtype)), flags, None, (), array)


def frozen(value: Value) -> Value:
    """The value as it is now, whatever is later written to its array."""
    assert value.array is not None
    if value.flags & ALIAS:
        value = Value(value.spec, 0, None, (), value.array.copy())
    value.flags = value.flags & ~OWN | facts_of(value)
    return value


def facts_of(value: Value) -> int:
    array, shape = value.array, value.spec.shape
    if array is None or not array.size:
        return 0
    if value.spec.dtype.family == dtypes.INTEGRAL:
        return HUGE if max(int(array.max()), -int(array.min())) > LARGEST_WHOLE else 0
    if len(shape) < 2 or not 1 < shape[-1] == shape[-2] == math.isqrt(array.size) or array.flat[0] not in (0, 1):
        return 0
    lower = np.tri(shape[-1], dtype=bool)
    return LOWER if (array == lower).all() else UPPER if (array == ~lower).all() else 0


# A rule gives a result's dtype, from each operand's Spec or Python type, and the call's options.
Rule = Callable[[Sequence[Any], tuple[Any, ...]], dtype]
_OF_NUMBERS = {bool: dtypes.boolean, int: dtypes.int64, float: dtypes.float32, Varying: dtypes.float32}


def promoted(kinds: Sequence[Any], options: tuple[Any, ...] = ()) -> dtype:
    return dtypes.promoted((x.dtype, int(not x.shape)) if type(x) is Spec else (_OF_NUMBERS[x], 2) for x in kinds)


def floating(kinds: Sequence[Any], options: tuple[Any, ...]) -> dtype:
    return found if (found := promoted(kinds)).is_floating_point else dtypes.float32


def first(kinds: Sequence[Any], options: tuple[Any, ...]) -> dtype:
    return kinds[0].dtype  # type: ignore[no-any-return]


def truth(kinds: Sequence[Any], options: tuple[Any, ...]) -> dtype:
    return dtypes.boolean


def chosen(kinds: Sequence[Any], options: tuple[Any, ...]) -> dtype:
    """The last option says."""
    return options[-1]  # type: ignore[no-any-return]


def alike(kinds: Sequence[Any], options: tuple[Any, ...]) -> dtype:
    found = {x.dtype for x in kinds if type(x) is Spec}
    if len(found) > 1:
        raise RuntimeError(f"These tensors must have the same dtype, but have {' and '.join(sorted(map(str, found)))}.")
    return found.pop()
