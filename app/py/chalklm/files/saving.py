"""Saves that never leave half a file."""

import contextlib
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

PARTIAL = re.compile(r"\.[0-9a-f]{16}\.partial")
ABANDONED_SECONDS = 3600


@contextlib.contextmanager
def replacing(path: Path, *, tidy: bool = True) -> Iterator[IO[bytes]]:
    """A stream whose bytes become `path` once the block ends and they are on disk. Until then the old file stays."""
    with partial_beside(path, tidy=tidy) as partial:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)


@contextlib.contextmanager
def partial_beside(path: Path, *, folder: bool = False, tidy: bool = True) -> Iterator[Path]:
    """A hidden file or folder in which to write `path`. If its writer is killed, the next save there removes it."""
    if tidy:
        _remove_abandoned(path.parent)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.mkdir(parents=True) if folder else partial.touch(exist_ok=False)
        with _locked(partial):
            yield partial
    except OSError as error:
        if error.errno and str(error.filename or partial).startswith(str(partial)):  # a name the user has never seen
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        _remove(partial)


def _remove_abandoned(folder: Path) -> None:
    """Removes what killed saves have left: that which no writer holds, or where there are no locks, the old."""
    with contextlib.suppress(OSError):
        for path in [path for path in folder.iterdir() if PARTIAL.fullmatch(path.name)]:
            with contextlib.suppress(OSError), _locked(path) as ours:
                if ours or time.time() - path.stat().st_mtime > ABANDONED_SECONDS:
                    _remove(path)


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[bool]:
    """Whether the lock was free. The system lets go of it when its holder dies."""
    if sys.platform == "win32" or sys.platform == "emscripten":
        yield False
        return
    import fcntl

    descriptor, ours = os.open(path, os.O_RDONLY), False
    try:
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            ours = True
        yield ours
    finally:
        os.close(descriptor)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
