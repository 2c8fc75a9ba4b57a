"""Makes a script's wrong argument a ChalkError, in Python's terms."""

import functools
import inspect
import re
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from os import PathLike
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from chalklm.aliases import current_names
from chalklm.errors import ChalkError
from chalklm.models import GPTConfig
from chalklm.records import UNIONS, fields_of
from chalklm.training import TrainSettings

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

_WORDS: dict[Any, str] = {
    Callable: "a function",
    Mapping: "a dictionary",
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    PathLike: "a path",
}
_ALSO = {int: (np.integer,), float: (int, np.number), bool: (int, np.bool_)}
SETTINGS = [*list(fields_of(GPTConfig))[1:], *fields_of(TrainSettings)]  # the text decides the first, vocab_size
_HINTS = {
    "code": "Give the text of the file, as in code=Path('model.py').read_text().",
    "loop": "Give the text of the file, as in loop=Path('train.py').read_text().",
    "reward": "Give a function, or the text of a file, as in reward=Path('reward.py').read_text().",
    "lr": "Did you mean learning_rate?",
    "batch_size": "Did you mean batch?",
    "min_p": "To sample in another way, change `probabilities` in train.py, and train with loop=.",
}
_FILE_NAME = re.compile(r"[^\n#]*\.py")
_FLAG = re.compile(
    r"--(unknown) (\w+)|--(run-code|follow-reference|plain|lines|header)\b|--(column|encoding|assistant|reward)\b"
)


def in_python(message: str) -> str:
    """With keywords in the place of the command line's flags."""

    def keyword(flag: re.Match[str]) -> str:
        choice, value, switch, named = flag.groups()
        return f'{choice}="{value}"' if choice else f"{switch.replace('-', '_')}=True" if switch else f"{named}="

    return _FLAG.sub(keyword, message)


def refuse_unknown(options: Mapping[str, Any], known: Collection[str]) -> None:
    for name in (name for name in options if name not in known):
        like = get_close_matches(name, known, 1, 0.7)
        advice = _HINTS.get(name) or (f"Did you mean {like[0]}?" if like else f"Choose from {', '.join(known)}.")
        raise ChalkError(f"There is no setting called {name!r:.40} here. {advice}")


def taken(record: type[T], options: dict[str, Any], whole: bool = False) -> T:
    """The dataclass, from the options that are its own, which leave `options`. If `whole`, they must be all."""
    fields = fields_of(record)  # type: ignore[arg-type]
    if whole:
        refuse_unknown(options, fields)
    return record(**{name: options.pop(name) for name in fields if name in options})


def checked(function: Function) -> Function:
    """Holds each argument to the outermost part of its annotation."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*positional: Any, **named: Any) -> Any:
        named = current_names(named)
        try:
            given = signature.bind(*positional, **named).arguments
        except TypeError as error:
            names = ", ".join(name for name in signature.parameters if name != "self")
            raise ChalkError(f"{function.__name__}() {error}. It takes {names or 'nothing'}.") from None
        for name, hint in get_type_hints(function).items():
            if name in given and signature.parameters[name].kind is not inspect.Parameter.VAR_KEYWORD:
                many = signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
                for value in given[name] if many else [given[name]]:
                    _check(name, value, hint)
        return function(*positional, **named)

    return call  # type: ignore[return-value]


def _check(name: str, value: Any, hint: Any) -> None:
    if name in ("code", "loop", "reward") and isinstance(value, str) and _FILE_NAME.fullmatch(value):
        raise ChalkError(f"{name} is only a file's name, {value!r:.40}. {_HINTS[name]}")
    kinds = [get_origin(kind) or kind for kind in (get_args(hint) if get_origin(hint) in UNIONS else [hint])]
    if any(
        kind is Any or not isinstance(kind, type) or isinstance(value, (kind, *_ALSO.get(kind, ()))) for kind in kinds
    ):
        return
    wanted = " or ".join(dict.fromkeys(_WORDS.get(kind, "a list") for kind in kinds if kind is not type(None)))
    raise ChalkError(f"{name} must be {wanted}, not {value!r:.40}. {_HINTS.get(name, '')}".rstrip())
