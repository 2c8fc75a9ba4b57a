"""Datasets and checkpoints: a row each, and bytes that equal files share.

An upload takes three steps: a row that is not yet whole claims its room and keeps its bytes from being swept, the bytes
are made durable, and the row is marked whole. Only whole rows are ever shown, so a crash leaves nothing half there.
"""

import contextlib
import hashlib
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import IO, Any

from fastapi import HTTPException
from sqlalchemy import ColumnElement, Connection, and_, delete, exists, func, insert, select, update

from chalklm.server.codes import new_id
from chalklm.server.messages import Kind, Purpose
from chalklm.server.refusals import not_found
from chalklm.server.settings import Settings
from chalklm.server.store.contents import InUseError, open_contents
from chalklm.server.store.database import Database
from chalklm.server.store.tables import classes, contents, files, pupils
from chalklm.sizes import format_bytes

PUPIL_SHARE = 10  # a pupil may fill a tenth of the class's quota
PUPIL_FILES = 50
ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Place:
    """Where a file is kept. The same bytes in the same place are the same file."""

    kind: Kind
    purpose: Purpose
    teacher: str
    class_id: str | None = None
    pupil_id: str | None = None

    def holds(self) -> ColumnElement[bool]:
        return and_(*(files.c[name] == value for name, value in asdict(self).items()))


class Files:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self.contents = open_contents(settings)

    def refuse_early(self, place: Place, size: int) -> None:
        """Before any byte is read. What may be a retry of a stored file passes, since it needs no room."""
        if size > self._settings.max_upload_bytes:
            raise HTTPException(413, f"A file may be at most {format_bytes(self._settings.max_upload_bytes)}.")
        with self._database.engine.connect() as connection:
            if not connection.scalar(select(exists().where(place.holds(), files.c.bytes >= size))):
                self._check_room(connection, place, size, "")

    def add(self, place: Place, source: IO[bytes], name: str, facts: dict[str, Any]) -> str:
        """Gives the file's id, once it is durable."""
        source.seek(0)
        sha256: str = hashlib.file_digest(source, "sha256").hexdigest()  # type: ignore[call-overload]
        size, id = source.seek(0, 2), new_id()
        twin = select(files.c.id).where(place.holds(), files.c.sha256 == sha256, files.c.whole)
        row = {"edited": False, "parameters": 0, "step": 0} | facts | asdict(place)
        row |= {"id": id, "name": name, "sha256": sha256, "bytes": size, "created": time.time()}
        with self._database.writing() as connection:
            if stored := connection.scalar(twin):
                return str(stored)
            self._check_room(connection, place, size, sha256)
            _register(connection, sha256)
            connection.execute(insert(files).values(**row, whole=False, published=False))
        try:
            source.seek(0)
            self.contents.put(sha256, source, size)
        except OSError:
            self._database.write(delete(files).where(files.c.id == id))
            raise
        with self._database.writing() as connection:
            _register(connection, sha256)  # if the class was deleted meanwhile, the next sweep takes the bytes
            if not connection.scalar(twin):
                connection.execute(update(files).where(files.c.id == id).values(whole=True))
            connection.execute(delete(files).where(place.holds(), files.c.sha256 == sha256, ~files.c.whole))
            stored = connection.scalar(twin)
        if not stored:
            self.sweep()
            raise not_found("class or pupil")
        return str(stored)

    @contextlib.contextmanager
    def deleting(self) -> Iterator[None]:
        """For a block that deletes rows, which works on a full disk too. The bytes that they named go after it."""
        with self._database.reserve.lent():
            yield
            self.sweep()

    def sweep(self) -> None:
        """Removes the bytes that no row names any more. Those in use wait for a later sweep."""
        unused = select(contents.c.sha256).where(~exists().where(files.c.sha256 == contents.c.sha256))
        for sha256 in [row["sha256"] for row in self._database.rows(unused)]:
            with contextlib.suppress(InUseError), self._database.writing() as connection:
                if connection.scalar(unused.where(contents.c.sha256 == sha256)):
                    self.contents.remove(sha256)
                    connection.execute(delete(contents).where(contents.c.sha256 == sha256))
        self._database.erase_log()

    def tidy(self) -> None:
        """Removes what crashes have left."""
        before = time.time() - ABANDONED_SECONDS
        self._database.write(delete(files).where(~files.c.whole, files.c.created < before))
        self.sweep()
        self.contents.remove_partial(before)
        self._database.reserve.fill()

    def _check_room(self, connection: Connection, place: Place, size: int, sha256: str) -> None:
        if place.class_id is None:
            return
        owner = pupils.c.id == place.pupil_id if place.pupil_id else classes.c.id == place.class_id
        if not connection.scalar(select(exists().where(owner))):
            raise not_found("class or pupil")
        quota = self._settings.quota_bytes
        others = select(func.count(), func.coalesce(func.sum(files.c.bytes), 0)).where(
            files.c.class_id == place.class_id, files.c.whole | (files.c.sha256 != sha256)
        )
        if connection.execute(others).one()[1] + size > quota:
            raise HTTPException(
                413,
                f"This would take the class past its {format_bytes(quota)}. The teacher can delete files to make room.",
            )
        if place.pupil_id:
            count, used = connection.execute(others.where(files.c.pupil_id == place.pupil_id)).one()
            if count >= PUPIL_FILES or used + size > quota // PUPIL_SHARE:
                allowed = f"{PUPIL_FILES} files and {format_bytes(quota // PUPIL_SHARE)}"
                raise HTTPException(413, f"You may keep {allowed} here. Delete an older file, or send a smaller one.")


def _register(connection: Connection, sha256: str) -> None:
    if not connection.scalar(select(exists().where(contents.c.sha256 == sha256))):
        connection.execute(insert(contents).values(sha256=sha256))
