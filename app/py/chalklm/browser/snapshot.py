"""The imports that the build does once, so that no visit has to. Every worker starts from a snapshot taken after them.

A module that is imported here must not call JavaScript, read the clock or draw random numbers at its top level.
"""

import gc
import importlib
import json
import pkgutil
import random
import sys
from pathlib import Path

import numpy as np

PACKAGES = ("chalklm.browser", "chalklm.backends", "chalklm.commands")
NOT_FOR_THE_BROWSER = ("chalklm.backends.webgpu.native", "chalklm.backends.wasm.native")
ON_FIRST_USE = ("chalklm.commands.notebook",)


def preload() -> str:
    """Gives a JSON list of the bytecode files that are now in memory, and so need not be shipped."""
    importlib.import_module("numpy.random")
    for package in map(importlib.import_module, PACKAGES):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if found.name not in (*NOT_FOR_THE_BROWSER, *ON_FIRST_USE):
                importlib.import_module(found.name)
    gc.collect()
    gc.freeze()  # no later collection looks at what is here now
    specs = [getattr(module, "__spec__", None) for module in sys.modules.values()]
    built_in = [f"{Path(random.__file__).parent}/{spec.name}.pyc" for spec in specs if spec and spec.origin == "frozen"]
    return json.dumps([*built_in, *(spec.cached for spec in specs if spec and spec.cached)])


def wake() -> None:
    """Otherwise every visit would draw the same numbers."""
    random.seed()
    np.random.seed()
