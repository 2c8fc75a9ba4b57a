"""What is said when a program asks for a part of PyTorch that is not here."""

from collections.abc import Callable
from typing import Any

from chalklm.errors import ChalkError


class NotCoveredError(ChalkError, NotImplementedError):
    def __init__(self, what: str, way_out: str = 'The manual lists what it has, under "Run PyTorch code".') -> None:
        super().__init__(f"{what} is not in ChalkLM's PyTorch. {way_out}")


class NoSuchNameError(NotCoveredError, AttributeError):
    """`hasattr` takes it for a no."""


class NoSuchModuleError(NotCoveredError, ImportError):
    pass


def missing_from(module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`."""

    def refuse(name: str) -> Any:
        raise NoSuchNameError(f"{module}.{name}")

    return refuse
