"""What the ops need to know about the function that is calling them. It lasts only as long as that call."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from chalklm.graph import Array, Node, Variable
from chalklm.ops.stream import Stream


@dataclass(frozen=True)
class Backward:
    """One `grad` of a training step."""

    flat: Node  # every gradient side by side, times the loss scale
    squares: Node  # the sum of their squares
    gradients: dict[Node, Node]  # as `grad` gave them, by weight


@dataclass
class Recording:
    """What a function does, besides returning, while it is traced."""

    examples: dict[Node, Array] = field(default_factory=dict)  # the inputs' numbers at the first call, for `print`
    assigned: dict[Variable, Node] = field(default_factory=dict)  # each value is a copy, which stops gradients
    key: Node | None = None
    draws: Iterator[int] = field(default_factory=itertools.count)  # numbers the random ops
    activations: dict[str, Node] = field(default_factory=dict)  # what each module gave, by name; "" is the model
    only_asking: bool = False  # the model is being scored or looked at, which must not change its state
    # The rest is for the step of a run.
    backward: list[Backward] | None = None
    log_scale: Node | None = None  # of the loss, in mixed precision
    region: Callable[[Node], str] | None = None  # what is computed again in the backward pass
    learning_rate: Node | None = None


class Context(NamedTuple):
    training: bool = False  # dropout acts
    recording: Recording | None = None  # None if the ops are to be run and not only traced
    stream: Stream | None = None  # the run's, while its loop is at work
    in_model: bool = False  # a module's `forward` is running


_NONE = Context()
_context = ContextVar("context", default=_NONE)
context = _context.get


def recording() -> Recording:
    """Of the function that is being traced."""
    found = context().recording
    assert found is not None
    return found


@contextmanager
def within(**changes: Any) -> Iterator[None]:
    token = _context.set(_context.get()._replace(**changes))
    try:
        yield
    finally:
        _context.reset(token)
