"""Shows a value under its cell. This also stands in for `IPython.display`."""

import pprint
from dataclasses import dataclass

from chalklm.notebook.plots.axes import Axes, Drawn
from chalklm.notebook.plots.figure import Figure
from chalklm.notebook.screen import show

WIDTH = 100  # characters, past which a list or a dictionary is set out on several lines


@dataclass
class Markdown:
    data: str


def display(*values: object) -> None:
    for value in values:
        if isinstance(value, Markdown):
            show("markdown", value.data)
        elif isinstance(value, Figure):
            value.show()
        elif not _is_drawn(value):
            plain = type(value) in (list, tuple, set, dict)
            show("result", pprint.pformat(value, width=WIDTH, compact=True, sort_dicts=False) if plain else repr(value))


def clear_output(wait: bool = False) -> None:
    show("clear")


def _is_drawn(value: object) -> bool:
    """What a plotting call gives is seen in the figure."""
    return isinstance(value[-1] if isinstance(value, list | tuple) and value else value, Drawn | Axes)
