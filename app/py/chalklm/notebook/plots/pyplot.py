"""The functions of `matplotlib.pyplot`, which act on the current figure and its current chart."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from chalklm.notebook.plots.axes import leave_to_the_page
from chalklm.notebook.plots.colours import MAPS
from chalklm.notebook.plots.figure import OPEN, SETTINGS, Figure, show_all

_DRAWING = "plot semilogx semilogy loglog scatter bar barh hist fill_between axhline axvline imshow matshow"
_OF_AXES = f"{_DRAWING} text annotate legend grid axis twinx twiny tick_params margins"
_SETTERS = "title xlabel ylabel xscale yscale xlim ylim xticks yticks"
_OF_FIGURE = "gca sca suptitle colorbar savefig tight_layout subplots_adjust"


def gcf() -> Figure:
    return OPEN[-1] if OPEN else Figure()


def subplots(nrows: int = 1, ncols: int = 1, *, figsize: Any = None, **options: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=figsize)
    return figure, figure.subplots(nrows, ncols, **options)


def close(fig: object = None) -> None:
    closed = OPEN[:] if fig == "all" else [fig] if fig else OPEN[-1:]
    OPEN[:] = [figure for figure in OPEN if figure not in closed]


def _of(owner: Callable[[], object], name: str) -> Callable[..., Any]:
    return lambda *arguments, **options: getattr(owner(), name)(*arguments, **options)


NAMES: dict[str, Any] = {
    **{name: _of(lambda: gcf().gca(), name) for name in _OF_AXES.split()},
    **{name: _of(lambda: gcf().gca(), f"set_{name}") for name in _SETTERS.split()},
    **{name: _of(gcf, name) for name in _OF_FIGURE.split()},
    "subplot": _of(gcf, "add_subplot"),
    "subplots": subplots,
    "figure": Figure,
    "gcf": gcf,
    "show": show_all,
    "close": close,
    "clf": close,
    "rcParams": SETTINGS,
    "style": SimpleNamespace(use=leave_to_the_page),
    "cm": SimpleNamespace(**{name: name for name in MAPS}),
}
