"""What the page lends to `chalklm.train` and `chalklm.load` while a notebook's cell runs."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

from chalklm.backends import Backend


class Lender(NamedTuple):
    host: Any
    backend: Backend
    # Is given the way to stop a command as that begins, and None as it ends. It may then raise KeyboardInterrupt.
    waiting: Callable[[Callable[[], None] | None], None]


LENDER = ContextVar[Lender | None]("lender", default=None)
