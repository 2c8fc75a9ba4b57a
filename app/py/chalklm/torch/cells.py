"""Mutable tensors and their views, on values that never change.

A base cell holds a value, which an op in place replaces. A view's cell works its value out from its source's, and
writes to it by putting the new numbers back where they came from. On the host, both are NumPy's own.
"""

from __future__ import annotations

from collections.abc import Callable
from weakref import ref

import numpy as np

from chalklm.graph import Array, Shape
from chalklm.torch.engine.places import LARGE, fetch
from chalklm.torch.engine.running import NOW, numbers_of
from chalklm.torch.engine.values import (
    ALIAS,
    DEFERRED,
    HUGE,
    OWN,
    PENDING,
    RESIDENT,
    TRACKED,
    Value,
    facts_of,
    spec_of,
)


class View:
    __slots__ = ()

    def of_array(self, array: Array) -> Array:
        return array

    def of_value(self, value: Value) -> Value:
        """For one that is not the host's."""
        raise NotImplementedError

    def put_back(self, whole: Value, part: Value) -> Value:
        """The whole, with other numbers where this view looks."""
        raise NotImplementedError

    def strides(self, shape: Shape, strides: Shape) -> Shape:
        """Those that PyTorch's view would have. They decide what is contiguous, and what can be viewed."""
        return strides

    def of(self, value: Value) -> Value:
        if value.flags & DEFERRED:
            return self.of_value(value)
        assert value.array is not None
        array = self.of_array(value.array)
        flags = OWN | ALIAS if value.flags & OWN else value.flags & HUGE
        return Value(spec_of(array.shape, value.spec.dtype), flags, None, (), array)


def contiguous_strides(shape: Shape) -> Shape:
    strides, stride = [], 1
    for length in reversed(shape):
        strides.append(stride)
        stride *= length or 1
    return tuple(reversed(strides))


class Cell:
    __slots__ = ("__weakref__", "before", "seen", "source", "value", "view")
    seen: Value  # the source's value, when this one's was worked out
    view: View

    def __init__(self, value: Value) -> None:
        self.value = value
        self.source: Cell | None = None
        self.before: Callable[[], Value | None] | None = None  # the last value that had numbers
        if value.flags & PENDING:
            NOW.holders.append(ref(self))

    def viewed(self, view: View) -> Cell:
        cell = Cell.__new__(Cell)
        cell.source, cell.view, cell.seen = self, view, self.value if self.source is None else self.current()
        cell.value = view.of(cell.seen)
        return cell

    def current(self) -> Value:
        if (source := self.source) is not None:
            whole = source.value if source.source is None else source.current()
            if whole is not self.seen:
                grad, NOW.grad = NOW.grad, True  # a view made under no_grad has a detached source
                try:
                    self.value, self.seen = self.view.of(whole), whole
                finally:
                    NOW.grad = grad
        return self.value

    def root(self) -> Cell:
        return self if self.source is None else self.source.root()

    def strides(self) -> Shape:
        if self.source is not None:
            return self.view.strides(self.source.value.spec.shape, self.source.strides())
        array = self.value.array
        if array is None or not self.value.flags & ALIAS:
            return contiguous_strides(self.value.spec.shape)
        return tuple(stride // array.itemsize for stride in array.strides)

    def numbers(self) -> Array:
        """Not to be written to. A small view of a large tensor comes back alone."""
        if self.source is None:
            return numbers_of(self.value)
        value, whole = self.current(), self.root().value
        if value.array is not None:
            return value.array
        if whole.array is None and whole.spec.size > max(LARGE, 4 * value.spec.size):
            return numbers_of(value)
        return self.view.of_array(self.source.numbers())

    def writable(self, shared: bool = False) -> Array:
        """Makes the base the host's, and gives this cell's part of its array."""
        root = self.root()
        if not (whole := root.value).flags & OWN:
            root.value = Value(whole.spec, OWN, None, (), numbers_of(whole).copy())
        root.value.flags |= ALIAS * shared
        array = self.current().array
        assert array is not None
        return array

    def reside(self) -> None:
        """From now on its numbers belong on the device."""
        root = self.root()
        if not (value := root.value).flags & DEFERRED:
            array = fetch(value).copy() if value.flags & ALIAS else value.array
            root.value = value = Value(value.spec, 0, None, (), array)
            value.flags = facts_of(value)
        value.flags |= RESIDENT | DEFERRED

    def write(self, new: Value) -> None:
        """The value has this cell's shape and dtype, and no other cell will keep it."""
        root = self if self.source is None else self.root()
        flags = root.value.flags
        if not flags & DEFERRED and (not new.flags & DEFERRED or (flags & ALIAS and not new.flags & TRACKED)):
            numbers, array = numbers_of(new), self.writable()
            if not array.flags.writeable:
                raise RuntimeError(
                    "More than one element of this tensor refers to one place in memory. Clone it first."
                )
            np.copyto(array, numbers)
        elif self.source is None:
            self._replace(new)
        else:
            self.source.write(self.view.put_back(self.source.current(), new))
            if new.flags & TRACKED and not self.current().flags & TRACKED:  # a detached tensor has a history again
                self.value = new

    def _replace(self, new: Value) -> None:
        old = self.value
        if not old.flags & PENDING:
            self.before = ref(old)
        if not new.flags & DEFERRED:
            new = Value(new.spec, OWN, None, (), fetch(new).copy())
        self.value = new
        if new.flags & DEFERRED:
            new.flags |= old.flags & RESIDENT
        elif old.flags & RESIDENT:
            self.reside()
        if new.flags & PENDING:
            NOW.holders.append(ref(self))

    def restore(self) -> bool:
        """After a run that failed, goes back to the last numbers that it had, if it is a weight or the like."""
        old = self.before and self.before()
        if old is not None and old.flags & RESIDENT:
            self.value = old
        return self.value is old
