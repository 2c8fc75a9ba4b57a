"""The build's folders, and a cache for its slow steps that every checkout shares."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "chalklm-build"


def cached(name: str, inputs: bytes, make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills for these inputs. It runs once, and a failure leaves nothing."""
    folder = CACHE / f"{name}-{hashlib.sha256(inputs).hexdigest()[:16]}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            made = Path(scratch) / "made"
            made.mkdir()
            make(made)
            try:
                made.rename(folder)
            except OSError:
                if not folder.exists():  # otherwise another build got there first
                    raise
    return folder


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
