"""One file a suite, named as the command line names it, with a one-line summary and `run(lab: Lab) -> None`."""

import importlib
import pkgutil
from types import ModuleType


def find_suites() -> dict[str, ModuleType]:
    """Every module in this folder."""
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return {name: importlib.import_module(f"{__name__}.{name}") for name in names}
