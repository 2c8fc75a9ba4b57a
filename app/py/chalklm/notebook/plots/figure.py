"""Charts in a grid. A figure is shown when its cell ends, if not before."""

import json
import sys
from typing import Any, NoReturn

import numpy as np

from chalklm.notebook.plots.axes import Axes, leave_to_the_page, missing
from chalklm.notebook.screen import show

OPEN: list["Figure"] = []  # the current one is last
SETTINGS: dict[str, Any] = {"figure.figsize": (6.4, 4.8)}  # inches


class Figure:
    def __init__(self, num: Any = None, figsize: Any = None, **style: Any) -> None:
        self.axes: list[Axes] = []
        self._size, self._title = [float(side) for side in figsize or SETTINGS["figure.figsize"]], ""
        self._current: Axes | None = None
        OPEN.append(self)

    def __getattr__(self, name: str) -> NoReturn:
        missing("Figure", name)

    def gca(self) -> Axes:
        return self._current or self.add_subplot()

    def sca(self, axes: Axes) -> None:
        self._current = axes

    def add_subplot(self, *where: int, projection: str | None = None, **style: Any) -> Axes:
        """Takes (2, 1, 1), or 211."""
        if projection:
            missing("Figure", f"{projection} projection")
        rows, columns, which = where if len(where) == 3 else map(int, str(where[0] if where else 111))
        if not 1 <= which <= rows * columns:
            raise ValueError(f"num must be an integer with 1 <= num <= {rows * columns}, not {which}")
        place = (int(rows), int(columns), int(which))
        self._current = next((axes for axes in self.axes if axes.place == place), None)
        if self._current is None:
            self._current = Axes(place)
            self.axes.append(self._current)
        return self._current

    def subplots(self, nrows: int = 1, ncols: int = 1, *, squeeze: bool = True, **style: Any) -> Any:
        grid = np.empty((nrows, ncols), object)
        for n in range(grid.size):
            grid.flat[n] = self.add_subplot(nrows, ncols, n + 1)
        return (grid.item() if grid.size == 1 else grid.squeeze()) if squeeze else grid

    def suptitle(self, t: object, **style: Any) -> None:
        self._title = str(t)

    def colorbar(self, mappable: object = None, ax: Any = None, **style: Any) -> None:
        owners = (axes for axes in self.axes if mappable is not None and axes.describe().get("image") is mappable)
        (ax if isinstance(ax, Axes) else next(owners, self.gca())).colorbar()

    def savefig(self, fname: object, **style: Any) -> None:
        print(f"{fname} was not written. In the page, a figure has a button that downloads it.", file=sys.stderr)

    tight_layout = subplots_adjust = staticmethod(leave_to_the_page)

    def show(self) -> None:
        if self in OPEN:
            OPEN.remove(self)
        if self.axes:
            charts = [axes.describe() for axes in self.axes]
            show("figure", json.dumps({"size": self._size, "title": self._title, "charts": charts}))


def show_all(**options: Any) -> None:
    while OPEN:
        OPEN[0].show()
