"""Checks the settings that users give, whether from a page, a file or Python."""

import functools
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin, get_type_hints

from chalklm.errors import ChalkError

_hints = functools.cache(get_type_hints)


def check_fields(settings: Any, **ranges: tuple[float, float]) -> None:
    """Each field of a dataclass must suit its annotation, and each number its range. None passes where allowed."""
    for name, hint in _hints(settings.__class__).items():
        value, kinds = getattr(settings, name), get_args(hint) or (hint,)
        if value is None and type(None) in kinds:
            continue
        if get_origin(hint) is Literal:
            good, wanted = value in kinds, "one of " + ", ".join(kinds)
        elif bool in kinds:
            good, wanted = isinstance(value, bool), "true or false"
        elif name in ranges:
            low, high = ranges[name]
            number: Any = Integral if int in kinds else Real
            good = isinstance(value, number) and not isinstance(value, bool) and low <= value <= high
            wanted = f"a {'whole ' * (int in kinds)}number from {low:,} to {high:,}"
        else:
            continue
        if not good:
            raise ChalkError(f"The setting {name} must be {wanted}, not {value!r:.40}.")
