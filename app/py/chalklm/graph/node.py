"""One op applied to its inputs, and the trace that new nodes belong to."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Trace:
    """What is true while a piece of Python is being recorded. Nested traces share the last three fields."""

    training: bool = False  # dropout acts
    relaxed: bool = False  # results may be rounded to f16
    scope: str = ""  # the module being called, such as "blocks.0.attention"
    inputs: dict[str, Node] = field(default_factory=dict)
    results: dict[str, Node] = field(default_factory=dict)  # what each module returned, by scope
    draws: Iterator[int] = field(default_factory=itertools.count)  # numbers the random ops


_traces = [Trace()]
_serials = itertools.count()


def current_trace() -> Trace:
    return _traces[-1]


@contextmanager
def tracing(*, fresh: bool = False, **changes: Any) -> Iterator[Trace]:
    """Change some fields of the trace for a while. Each plan is recorded in a `fresh` one."""
    _traces.append(replace(Trace() if fresh else _traces[-1], **changes))
    try:
        yield _traces[-1]
    finally:
        _traces.pop()


class Node:
    """Every value is f32. Ids, positions and truth values are whole floats, which are exact up to 2**24."""

    __slots__ = ("attrs", "inputs", "op", "relaxed", "scope", "serial", "shape", "size")

    def __init__(self, op: str, inputs: Sequence[Node], shape: Sequence[int], **attrs: Any) -> None:
        self.op = op
        self.inputs = tuple(inputs)
        self.shape: Shape = tuple(shape)
        self.size = math.prod(self.shape)
        self.attrs = attrs
        self.serial = next(_serials)  # the order of creation is the order of execution
        self.relaxed = _traces[-1].relaxed
        self.scope = _traces[-1].scope

    def with_inputs(self, inputs: Sequence[Node], shape: Sequence[int] | None = None) -> Node:
        """The same op on other inputs."""
        copy = Node(self.op, inputs, self.shape if shape is None else shape, **self.attrs)
        copy.relaxed, copy.scope = self.relaxed, self.scope
        return copy

    def __repr__(self) -> str:
        return f"{self.op}{list(self.shape)}"
