"""Room that is held on the database's disk, since even a deletion must first be written to its log."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from chalklm.sizes import MB

SIZE = 16 * MB
SPARE = 2 * MB  # left free beside it, for the database's everyday writes


class Reserve:
    """A file of noise, which no other program can take and no file system can compress."""

    def __init__(self, database: Path | None) -> None:
        self._path = database and database.with_name(database.name + "-reserve")

    def fill(self) -> None:
        """As far as the disk allows."""
        if self._path:
            with contextlib.suppress(OSError), self._path.open("ab") as stream:
                while stream.tell() < SIZE and shutil.disk_usage(self._path.parent).free > SPARE + MB:
                    stream.write(os.urandom(MB))

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        if self._path and shutil.disk_usage(self._path.parent).free < SIZE:
            self._path.unlink(missing_ok=True)
        try:
            yield
        finally:
            self.fill()
