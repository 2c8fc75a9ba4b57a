"""The working folder, whose files the page keeps from one visit to the next."""

import importlib
import sys
from pathlib import Path

from chalklm.errors import ChalkError
from chalklm.sizes import MB, format_bytes

MAX_BYTES = 100 * MB  # of a file that is kept
MOST_FILES = 100  # that one cell may add


class Folder:
    def __init__(self) -> None:
        self._root = Path.cwd()
        self._stamps = self._look()

    def put(self, name: str, content: bytes) -> None:
        path = self._path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        self._stamps[name] = _stamp(path)
        if path.suffix == ".py":  # so that the next import reads it afresh
            self.forget_modules()

    def remove(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def forget_modules(self) -> None:
        for name in self._stamps:
            module = name.removesuffix(".py").replace("/", ".")
            if getattr(sys.modules.get(module), "__file__", None) == str(self._root / name):
                del sys.modules[module]
        importlib.invalidate_caches()

    def written(self) -> dict[str, bytes]:
        """The files that have changed since this was last asked."""
        before, self._stamps = self._stamps, self._look()
        changed = [name for name, stamp in self._stamps.items() if stamp != before.get(name)]
        kept = [name for name in changed if self._stamps[name][1] <= MAX_BYTES][:MOST_FILES]
        if left := [name for name in changed if name not in kept]:
            limits = f"A cell may keep {MOST_FILES} files of up to {format_bytes(MAX_BYTES)} each"
            print(f"{limits}, so these last only until a restart: {', '.join(left):.300}", file=sys.stderr)
        return {name: (self._root / name).read_bytes() for name in kept}

    def _path(self, name: str) -> Path:
        if not (path := (self._root / name).resolve()).is_relative_to(self._root):
            raise ChalkError(f"{name!r:.60} lies outside the notebook's folder. Give the file another name.")
        return path

    def _look(self) -> dict[str, tuple[int, int]]:
        paths = (path for path in self._root.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        return {path.relative_to(self._root).as_posix(): _stamp(path) for path in paths}


def _stamp(path: Path) -> tuple[int, int]:
    facts = path.stat()
    return facts.st_mtime_ns, facts.st_size
