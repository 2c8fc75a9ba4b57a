"""Makes `import torch` and `import tiktoken` give ours, for one program. No package of either name is installed."""

import importlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from chalklm.backends import Backend
from chalklm.torch.engine import plans
from chalklm.torch.errors import NoSuchModuleError

OURS = {"torch": "chalklm.torch", "tiktoken": "chalklm.torch.tiktoken"}
VERSIONS = {"torch": "2.13.0+chalklm", "tiktoken": "0.12.0+chalklm"}
# PyTorch spreads these over modules that programs import from.
_WITHIN = {
    "torch.autograd.functional": "torch.jacobians",
    "torch.cuda.amp": "torch.amp",
    "torch.nn.parallel": "torch.distributed",
    "torch.nn.parameter": "torch.nn",
    "torch.optim.optimizer": "torch.optim",
    "torch.utils.data.dataloader": "torch.utils.data",
    "torch.utils.data.dataset": "torch.utils.data",
    "torch.utils.data.sampler": "torch.utils.data",
}


class _Distribution(importlib.metadata.Distribution):
    def __init__(self, name: str) -> None:
        self._metadata = f"Name: {name}\nVersion: {VERSIONS[name]}\n"

    def read_text(self, filename: str) -> str | None:
        return self._metadata if filename == "METADATA" else None

    def locate_file(self, path: Any) -> Any:
        return Path(path)


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self) if _is_ours(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """An import gives whatever the module has left in `sys.modules`."""
        top, dot, rest = _WITHIN.get(name := module.__name__, name).partition(".")
        try:
            sys.modules[name] = found = importlib.import_module(OURS[top] + dot + rest)
        except ModuleNotFoundError as error:
            if (error.name or "").startswith(OURS[top]):
                raise NoSuchModuleError(name) from None
            raise
        vars(found).setdefault("__path__", [])

    def find_distributions(self, context: Any) -> list[_Distribution]:
        return [_Distribution(context.name)] if context.name in VERSIONS else []


_FINDER = _Finder()


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] in OURS


def _set_aside() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if _is_ours(name)}


def install(backend: Backend | None = None) -> None:
    """From here on. Tensors compute on `backend`, and those that exist move to it when they are next used."""
    if backend is not None:
        plans.use(backend)
    if _FINDER not in sys.meta_path:
        _set_aside()
        sys.meta_path.insert(0, _FINDER)


@contextmanager
def installed(backend: Backend | None = None) -> Iterator[None]:
    """For a block, after which a real PyTorch that had been imported is back."""
    already = _FINDER in sys.meta_path
    others = {} if already else _set_aside()
    install(backend)
    try:
        yield
    finally:
        if not already:
            sys.meta_path.remove(_FINDER)
            _set_aside()
            sys.modules.update(others)
