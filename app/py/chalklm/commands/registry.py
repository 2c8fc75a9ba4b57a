"""Marks commands and events, and finds a command by its name."""

import importlib
import importlib.util
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, get_type_hints

from chalklm.errors import ChalkError

Command = Callable[..., Awaitable[Any]]
_Command = TypeVar("_Command", bound=Command)
_Event = TypeVar("_Event", bound=type)

COMMANDS: dict[str, Command] = {}
EVENTS: dict[type, str] = {}


def _name(definition: Any) -> str:
    return f"{definition.__module__.rpartition('.')[2]}.{definition.__name__}"


def command(function: _Command) -> _Command:
    """Lets the page call an async function whose first parameter is the Session."""
    COMMANDS[_name(function)] = function
    return function


def event(record: _Event) -> _Event:
    """Lets a dataclass be given to `Session.emit`."""
    EVENTS[record] = _name(record)
    return record


def find_command(name: str) -> Command:
    """Imports a feature when it is first used, which keeps the worker's start short."""
    module = f"chalklm.commands.{name.partition('.')[0]}"
    if name not in COMMANDS and importlib.util.find_spec(module):
        importlib.import_module(module)
    if name not in COMMANDS:
        raise ChalkError(f"There is no command {name!r}. Reload the page.")
    return COMMANDS[name]


def parameters_of(function: Command) -> dict[str, tuple[Any, bool]]:
    """A command's parameters after the session: each one's type, and whether it has a default."""
    hints = get_type_hints(function)
    _, *parameters = inspect.signature(function).parameters.values()
    return {p.name: (hints[p.name], p.default is not p.empty) for p in parameters}
