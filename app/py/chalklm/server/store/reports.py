"""Pupils' live reports. Each is soon replaced by the next, so they wait in memory and are written together."""

import time

from sqlalchemy import bindparam, func, update

from chalklm.server.messages import Report
from chalklm.server.store.database import Database
from chalklm.server.store.tables import pupils

_WRITE = (
    update(pupils)
    .where(pupils.c.id == bindparam("pupil"), func.coalesce(pupils.c.seen, 0) <= bindparam("when"))
    .values(report=bindparam("text"), seen=bindparam("when"))
)


class Reports:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[str, dict[str, object]] = {}

    def note(self, pupil_id: str, report: Report) -> None:
        self._waiting[pupil_id] = {"pupil": pupil_id, "when": time.time(), "text": report.model_dump_json()}

    def write(self) -> None:
        """Runs in a thread beside `note`, so entries are taken out one at a time."""
        if batch := [self._waiting.pop(pupil_id) for pupil_id in list(self._waiting)]:
            with self._database.writing() as connection:
                connection.execute(_WRITE, batch)
