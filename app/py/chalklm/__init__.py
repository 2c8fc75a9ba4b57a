"""Train a small GPT, look inside it, and change its Python.

>>> model = chalklm.train("book.txt", preset="tiny", steps=200)
>>> model.generate("Once upon", max_tokens=80)

docs/reference.md lists the public names. All others are private, and may change in any release.
"""

import importlib
from typing import TYPE_CHECKING, Any

from chalklm.errors import ChalkError

if TYPE_CHECKING:
    from chalklm.scripting import Model, load, train

__all__ = ["ChalkError", "Model", "load", "train"]


def __getattr__(name: str) -> Any:
    """The engine is imported on first use, so that importing any part of the package stays quick."""
    if name not in __all__:
        raise AttributeError(f"module 'chalklm' has no attribute {name!r}")
    return getattr(importlib.import_module("chalklm.scripting"), name)


def __dir__() -> list[str]:
    return __all__
