"""The libraries that a notebook imports to draw, where the real ones are not to be had."""

import importlib.metadata
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from chalklm.notebook import bars, display
from chalklm.notebook.plots import pyplot
from chalklm.notebook.plots.axes import MaxNLocator, leave_to_the_page

_BARS = {"tqdm": bars.tqdm, "trange": bars.trange}
MODULES: dict[str, dict[str, Any]] = {
    "matplotlib": {"use": leave_to_the_page, "rcParams": pyplot.NAMES["rcParams"]},
    "matplotlib.pyplot": pyplot.NAMES,
    "matplotlib.ticker": {"MaxNLocator": MaxNLocator},
    "tqdm": _BARS,
    "tqdm.auto": _BARS,
    "tqdm.notebook": _BARS,
    "IPython": {"get_ipython": lambda: None, "version_info": (9, 0)},
    "IPython.display": {"display": display.display, "Markdown": display.Markdown, "clear_output": display.clear_output},
}


class _Distribution(importlib.metadata.Distribution):
    """Many notebooks begin by printing their libraries' versions."""

    def read_text(self, filename: str) -> str | None:
        return "Name: stand-in\nVersion: 0+chalklm\n" if filename == "METADATA" else None

    def locate_file(self, path: Any) -> Any:
        return Path(path)


class _Finder:
    """It is asked last, so a library that is installed comes first."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MODULES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return stand_in(spec.name)

    def exec_module(self, module: ModuleType) -> None: ...

    def find_distributions(self, context: Any) -> list[_Distribution]:
        return [_Distribution()] if context.name in MODULES else []


_FINDER = _Finder()


def stand_in(name: str) -> ModuleType:
    def missing(wanted: str) -> NoReturn:
        raise AttributeError(f"ChalkLM's stand-in for {name} has no {wanted}. It has {', '.join(MODULES[name])}.")

    module = ModuleType(name)
    vars(module).update(MODULES[name], __getattr__=missing, __path__=[])
    return module


def install() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.append(_FINDER)
