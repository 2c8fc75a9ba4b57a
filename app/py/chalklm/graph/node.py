"""One op applied to its inputs."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Shape = tuple[int, ...]

_marks = ContextVar("marks", default=(False, ""))
_serials = itertools.count()
_orphans: list[tuple[Node, ...]] = []


@contextmanager
def marked(relaxed: bool | None = None, scope: str | None = None) -> Iterator[None]:
    """Marks the nodes that are made inside."""
    was_relaxed, outer_scope = _marks.get()
    token = _marks.set((was_relaxed if relaxed is None else relaxed, outer_scope if scope is None else scope))
    try:
        yield
    finally:
        _marks.reset(token)


class Node:
    """Every value is f32. Ids, positions and truth values are whole floats, which are exact up to 2**24."""

    __slots__ = ("attrs", "inputs", "op", "relaxed", "scope", "serial", "shape", "size")
    relaxed: bool  # in mixed precision, its result may be rounded to f16
    scope: str  # the module that made it, such as "blocks.0.attention"

    def __init__(self, op: str, inputs: Sequence[Node], shape: Sequence[int], **attrs: Any) -> None:
        self.op = op
        self.inputs = tuple(inputs)
        self.shape: Shape = tuple(shape)
        self.size = math.prod(self.shape)
        self.attrs = attrs
        self.serial = next(_serials)  # the order of creation is the order of execution
        self.relaxed, self.scope = _marks.get()

    def with_inputs(self, inputs: Sequence[Node], shape: Sequence[int] | None = None) -> Node:
        """The same op on other inputs."""
        copy = Node(self.op, inputs, self.shape if shape is None else shape, **self.attrs)
        copy.relaxed, copy.scope = self.relaxed, self.scope
        return copy

    def __del__(self, orphans: list[tuple[Node, ...]] = _orphans) -> None:
        """Python frees a chain by recursion, and a long one overflows WebAssembly's stack. So a loop does it."""
        if getattr(self, "inputs", None):
            looping = bool(orphans)
            orphans.append(self.inputs)
            self.inputs = ()
            if not looping:
                orphans.insert(0, ())  # keeps the list from being empty while the loop is at work
                while len(orphans) > 1:
                    orphans.pop()
                orphans.clear()

    def __repr__(self) -> str:
        return f"{self.op}{list(self.shape)}"
