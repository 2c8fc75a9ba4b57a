"""One chart. Its description is read by app/static/views/notebook/plotting.ts."""

import base64
import itertools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from chalklm.notebook.plots import colours

Numbers = NDArray[np.float64]
MOST_POINTS = 4000  # of a line that is drawn; a longer one keeps the highest and lowest of each stretch
MOST_MARKS, MOST_PIXELS = 100_000, 1_000_000
_FORMAT = re.compile(r"(--|-\.|[-:])|(C\d|[bgrcmykw])|([.,ov^<>s*+xDdph])")  # a line, a colour, a marker
_SHORT = {"c": "color", "ls": "linestyle", "lw": "linewidth", "ms": "markersize", "facecolor": "color"}


def numbers(values: Any) -> Numbers:
    """From lists, arrays, tensors, or lists of tensors."""
    if hasattr(values, "tolist") and not isinstance(values, np.ndarray):
        values = values.tolist()
    elif isinstance(values, Iterable) and not isinstance(values, np.ndarray):
        values = [each.tolist() if hasattr(each, "tolist") else each for each in values]
    return np.atleast_1d(np.asarray(values, np.float64))


def _listed(values: Numbers) -> list[float | None]:
    return [float(f"{value:.7g}") if np.isfinite(value) else None for value in values.tolist()]


def leave_to_the_page(*arguments: Any, **options: Any) -> None:
    """The page lays a figure out and styles it."""


class Drawn(dict[str, Any]):
    """The description of one thing in a chart."""

    def set_label(self, label: object) -> None:
        self["label"] = str(label)


@dataclass
class MaxNLocator:
    nbins: Any = None
    integer: bool = False


class Axis(dict[str, Any]):
    def set_major_locator(self, locator: MaxNLocator) -> None:
        self["whole"] = locator.integer

    def place(self, values: Any) -> Numbers:
        """Words are categories, which take the places 0, 1, 2 and so on."""
        if not hasattr(values, "tolist") or isinstance(values, np.ndarray):
            values = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
            if values and isinstance(values[0], str):
                places = {word: n for n, word in enumerate(dict.fromkeys([*self.get("names", []), *values]))}
                self.set_ticks(places.values(), places)
                values = [places[word] for word in values]
        return numbers(values)

    def set_ticks(self, ticks: Any = None, labels: Any = None, **style: Any) -> None:
        if ticks is not None:
            self["ticks"] = _listed(numbers(ticks))
        self.set_ticklabels(labels, **style)

    def set_ticklabels(self, labels: Any, rotation: Any = None, **style: Any) -> None:
        if labels is not None:
            self["names"] = [str(label) for label in labels]
        if rotation is not None:
            self["rotation"] = float({"vertical": 90, "horizontal": 0}.get(rotation, rotation))

    def set_label(self, label: object, **style: Any) -> None:
        self["label"] = str(label)

    def set_scale(self, scale: str, **options: Any) -> None:
        if scale not in ("linear", "log"):
            raise ValueError(f"There is no {scale!r} scale here. Choose 'linear' or 'log'.")
        self["log"] = scale == "log"

    def set_lim(self, low: Any = None, high: Any = None, **named: Any) -> None:
        low, high = low if np.ndim(low) else (low, high)
        for end, given, names in [("from", low, "left bottom xmin ymin"), ("to", high, "right top xmax ymax")]:
            if (value := next((named[name] for name in names.split() if name in named), given)) is not None:
                self[end] = float(value)


class Axes:
    """Options that only adjust the look, such as a font's weight, are taken and have no effect."""

    def __init__(self, place: tuple[int, int, int] = (1, 1, 1)) -> None:
        self.place = place  # rows, columns, and which from 1
        self.xaxis, self.yaxis = Axis(), Axis()
        self._series: list[Drawn] = []
        self._texts: list[Drawn] = []
        self._twins: dict[str, Axes] = {}
        self._look: dict[str, Any] = {}
        self._cycle = itertools.count()

    def __getattr__(self, name: str) -> Callable[..., None]:
        """Such as set_xlabel and set_ylim, which are their axis's."""
        if found := re.fullmatch(r"set_([xy])(label|scale|lim|ticks|ticklabels)", name):
            method: Callable[..., None] = getattr(getattr(self, f"{found[1]}axis"), f"set_{found[2]}")
            return method
        return missing("Axes", name)

    def plot(self, *arguments: Any, **style: Any) -> list[Drawn]:
        rest, lines = list(arguments), []
        while rest:
            given = [rest.pop(0) for _ in range(2 if len(rest) > 1 and not isinstance(rest[1], str) else 1)]
            look = {"linestyle": "-"} | (_format(rest.pop(0)) if rest and isinstance(rest[0], str) else {}) | style
            y = numbers(given[-1])
            x = self.xaxis.place(given[0] if len(given) == 2 else np.arange(len(y)))
            lines += [self._add(*_thinned(*_paired(x, column)), look) for column in (y.T if y.ndim == 2 else [y])]
        return lines

    def semilogx(self, *arguments: Any, **style: Any) -> list[Drawn]:
        self.xaxis.set_scale("log")
        return self.plot(*arguments, **style)

    def semilogy(self, *arguments: Any, **style: Any) -> list[Drawn]:
        self.yaxis.set_scale("log")
        return self.plot(*arguments, **style)

    def loglog(self, *arguments: Any, **style: Any) -> list[Drawn]:
        self.xaxis.set_scale("log")
        return self.semilogy(*arguments, **style)

    def scatter(self, x: Any, y: Any, s: Any = 36, c: Any = None, cmap: str | None = None, **style: Any) -> Drawn:
        x, y = _paired(self.xaxis.place(x).ravel(), self.yaxis.place(y).ravel())
        drawn = self._add(x, y, {"marker": "o", **style, **({"color": c} if isinstance(c, str) else {})})
        drawn["radius"] = _listed(np.sqrt(numbers(s)) * 2 / 3)
        if c is not None and not isinstance(c, str):
            if isinstance(c[0], str | tuple):
                drawn["colours"] = [colours.css(each) for each in c]
            else:
                drawn["colours"] = [f"#{bytes(each).hex()}" for each in self._mapped(numbers(c), cmap, style)]
        return drawn

    def bar(self, x: Any, height: Any, width: Any = 0.8, bottom: Any = 0, align: str = "center", **style: Any) -> Drawn:
        self.yaxis["grounded"] = True
        return self._add(*_rectangles(self.xaxis.place(x), height, width, bottom, align), style, filled=True)

    def barh(self, y: Any, width: Any, height: Any = 0.8, left: Any = 0, align: str = "center", **style: Any) -> Drawn:
        self.xaxis["grounded"] = True
        along, up = _rectangles(self.yaxis.place(y), width, height, left, align)
        return self._add(up, along, style, filled=True)

    def hist(
        self, x: Any, bins: Any = 10, range: Any = None, density: bool = False, **style: Any
    ) -> tuple[Numbers, Numbers, Drawn]:
        if unknown := {"cumulative", "weights", "orientation", "stacked"} & style.keys():
            missing("hist", min(unknown))
        values = numbers(x).ravel()
        counts, edges = np.histogram(values[np.isfinite(values)], bins, range, density=density)
        if style.pop("log", False):
            self.yaxis.set_scale("log")
        return counts.astype(float), edges, self.bar(edges[:-1], counts, np.diff(edges), **style | {"align": "edge"})

    def fill_between(self, x: Any, y1: Any, y2: Any = 0, **style: Any) -> Drawn:
        x, y1, y2 = np.broadcast_arrays(self.xaxis.place(x), numbers(y1), numbers(y2))
        return self._add(np.append(x, x[::-1]), np.append(y1, y2[::-1]), style, filled=True)

    def axhline(self, y: Any = 0, **style: Any) -> Drawn:
        return self._add(numbers(np.nan), numbers(y), {"linestyle": "-"} | style, across="x")

    def axvline(self, x: Any = 0, **style: Any) -> Drawn:
        return self._add(numbers(x), numbers(np.nan), {"linestyle": "-"} | style, across="y")

    def imshow(self, X: Any, cmap: str | None = None, aspect: Any = "equal", origin: str = "", **style: Any) -> Drawn:
        values = numbers(X)
        if values.ndim != 2 and values.shape[2:] not in [(3,), (4,)]:
            raise TypeError(f"Invalid shape {values.shape} for image data")
        if "extent" in style:
            missing("imshow", "extent")
        rows, columns = values.shape[:2]
        if not 0 < rows * columns <= MOST_PIXELS:
            raise ValueError(f"A picture has from 1 to {MOST_PIXELS:,} cells. Show a part, such as x[:500, :500].")
        if values.ndim == 2:
            pixels = self._mapped(values, cmap, style)
        else:
            pixels = np.full((rows, columns, 4), 255, np.uint8)
            pixels[..., : values.shape[2]] = np.clip(values * (1 if values.max() > 1 else 255), 0, 255)
        self.xaxis.update({"from": -0.5, "to": columns - 0.5, "whole": True})
        top, bottom = (rows - 0.5, -0.5) if origin == "lower" else (-0.5, rows - 0.5)
        self.yaxis.update({"from": bottom, "to": top, "whole": True})
        content = base64.b64encode(pixels.tobytes()).decode()
        image = self._look["image"] = Drawn(rows=rows, columns=columns, pixels=content, square=aspect != "auto")
        return image

    matshow = imshow

    def text(self, x: Any, y: Any, s: object, ha: str = "left", va: str = "bottom", **style: Any) -> Drawn:
        if "transform" in style:
            missing("text", "transform")
        ha, va = style.get("horizontalalignment", ha), style.get("verticalalignment", va)
        colour = colours.css(style.get("color", "k"))
        self._texts.append(drawn := Drawn(x=float(x), y=float(y), words=str(s), ha=ha, va=va, colour=colour))
        return drawn

    def annotate(self, text: object, xy: Any, xytext: Any = None, textcoords: str = "data", **style: Any) -> Drawn:
        x, y = xytext if xytext is not None and textcoords == "data" else xy
        return self.text(x, y, text, **style)

    def legend(self, *given: Any, labels: Any = None, **style: Any) -> None:
        series = given[0] if len(given) == 2 else self._series
        for drawn, label in zip(series, given[-1] if given else labels or [], strict=False):
            drawn.set_label(label)
        self._look["legend"] = True

    def set_title(self, label: object, **style: Any) -> None:
        self._look["title"] = str(label)

    def grid(self, visible: Any = True, **style: Any) -> None:
        self._look["grid"] = bool(visible)

    def axis(self, how: Any) -> None:
        if isinstance(how, str | bool):
            self._look["bare"] = how in ("off", False)
        else:
            self.xaxis.set_lim(*how[:2])
            self.yaxis.set_lim(*how[2:])

    def set(self, **properties: Any) -> None:
        for name, value in properties.items():
            getattr(self, f"set_{name}")(value)

    def twinx(self) -> "Axes":
        """It shares the x axis, and has its y axis on the right."""
        return self._twins.setdefault("right", Axes())

    def twiny(self) -> "Axes":
        return self._twins.setdefault("top", Axes())

    def colorbar(self) -> None:
        if "range" not in self._look:
            raise RuntimeError("A colour bar explains a picture or coloured points. Call imshow or scatter first.")
        self._look["colourBar"] = True

    tick_params = set_aspect = margins = staticmethod(leave_to_the_page)

    def describe(self) -> dict[str, Any]:
        twins = {side: twin.describe() for side, twin in self._twins.items()}
        drawn = {"series": self._series, "texts": self._texts}
        return {"place": self.place, "x": self.xaxis, "y": self.yaxis} | drawn | twins | self._look

    def _add(self, x: Numbers, y: Numbers, given: dict[str, Any], **more: Any) -> Drawn:
        if len(x) > MOST_MARKS:
            raise ValueError(f"This would draw more than {MOST_MARKS:,} points. Plot a part, such as x[::10].")
        style = {_SHORT.get(name, name): value for name, value in given.items() if value is not None}
        line, colour = style.get("linestyle", ""), style.get("color")
        if isinstance(colour, list) and isinstance(colour[0], str):
            missing("chart", "list of colours for one call")
        drawn = Drawn(
            x=_listed(x),
            y=_listed(y),
            colour=f"C{next(self._cycle)}" if colour is None else colours.css(colour),
            line={"solid": "-", "dashed": "--", "dotted": ":", "dashdot": "-.", "none": ""}.get(line.lower(), line),
            width=float(style.get("linewidth", 1.5)),
            radius=[float(style.get("markersize", 3 if style["marker"] in ".," else 6)) * 2 / 3]
            if style.get("marker")
            else [0],
            alpha=float(style.get("alpha", 1)),
            label=str(style.get("label", "")),
            **more,
        )
        self._series.append(drawn)
        return drawn

    def _mapped(self, values: Numbers, cmap: str | None, style: dict[str, Any]) -> NDArray[np.uint8]:
        finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        low, high = (
            float(usual if style.get(name) is None else style[name])
            for name, usual in [("vmin", finite.min()), ("vmax", finite.max())]
        )
        self._look["range"] = {"low": low, "high": high, "stops": colours.stops(cmap)}
        return colours.mapped(values, cmap, low, high)


def missing(owner: str, name: str) -> NoReturn:
    raise AttributeError(f"ChalkLM's stand-in for matplotlib's {owner} has no {name}.")


def _format(text: str) -> dict[str, str]:
    """Such as "r--" or "o"."""
    if _FORMAT.sub("", text):
        return {"color": text}
    line, colour, marker = ("".join(parts) for parts in zip(("", "", ""), *_FORMAT.findall(text), strict=True))
    return {"linestyle": line or "-" * (not marker), "marker": marker} | ({"color": colour} if colour else {})


def _paired(x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
    if len(x) != y.size:
        raise ValueError(f"x and y must have same first dimension, but have shapes {x.shape} and {y.shape}")
    return x.ravel(), y.ravel()


def _thinned(x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
    if len(x) <= MOST_POINTS or (np.diff(x) < 0).any():
        return x, y
    stretches = np.array_split(np.arange(len(x)), MOST_POINTS // 2 - 1)
    kept = np.unique([0, len(x) - 1, *(part[pick(y[part])] for part in stretches for pick in (np.argmin, np.argmax))])
    return x[kept], y[kept]


def _rectangles(at: Numbers, height: Any, width: Any, bottom: Any, align: str) -> tuple[Numbers, Numbers]:
    """Four corners for each, and then a gap."""
    at, height, width, bottom = np.broadcast_arrays(at, numbers(height), numbers(width), numbers(bottom))
    left, top, gap = at - width / 2 * (align == "center"), bottom + height, np.full(at.shape, np.nan)
    corners = [left, left, left + width, left + width, gap], [bottom, top, top, bottom, gap]
    return np.stack(corners[0], -1).ravel(), np.stack(corners[1], -1).ravel()
