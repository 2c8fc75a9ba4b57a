"""Names that a release used, and what they are called now. Scripts, flags, links and stored files may use either."""

from collections.abc import Mapping
from typing import TypeVar

from chalklm.errors import ChalkError

T = TypeVar("T")
ALIASES = {"rate": "learning_rate"}


def current_names(options: Mapping[str, T]) -> dict[str, T]:
    for old in ALIASES.keys() & options.keys():
        if ALIASES[old] in options:
            raise ChalkError(f"{old} is another name for {ALIASES[old]}. Give only one of them.")
    return {ALIASES.get(name, name): value for name, value in options.items()}


def released_names(options: Mapping[str, T]) -> dict[str, T]:
    """As version 1 of the checkpoint spells them."""
    released = {new: old for old, new in ALIASES.items()}
    return {released.get(name, name): value for name, value in options.items()}
