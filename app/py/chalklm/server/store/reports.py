"""Pupils' live reports, which are most of what a server gets. One touches no database: twice a second, all that have
come are written together, and the memberships of their senders are read again."""

import time

from sqlalchemy import bindparam, func, update

from chalklm.server.messages import Membership, Report
from chalklm.server.store.database import Database
from chalklm.server.store.members import members_by_hash
from chalklm.server.store.tables import pupils

REMEMBERED_SECONDS = 10

_WRITE = (
    update(pupils)
    .where(pupils.c.token_hash == bindparam("hash"), func.coalesce(pupils.c.seen, 0) <= bindparam("when"))
    .values(report=bindparam("text"), seen=bindparam("when"))
)


class Reports:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[str, tuple[float, str]] = {}  # all three by the hash of a token
        self._heard: dict[str, float] = {}
        self.senders: dict[str, Membership] = {}

    def note(self, token_hash: str, report: Report) -> None:
        self._waiting[token_hash] = time.time(), report.model_dump_json()

    def write(self) -> None:
        """Runs in a thread beside `note`, so entries are taken out one at a time."""
        batch = {hashed: self._waiting.pop(hashed) for hashed in list(self._waiting)}
        heard = self._heard | {hashed: when for hashed, (when, _) in batch.items()}
        self._heard = {hashed: when for hashed, when in heard.items() if when > time.time() - REMEMBERED_SECONDS}
        members = {}
        try:
            members = members_by_hash(self._database, list(self._heard))
        finally:
            self.senders = {hashed: membership for hashed, (_, membership) in members.items()}
        if batch:
            rows = [{"hash": hashed, "when": when, "text": text} for hashed, (when, text) in batch.items()]
            with self._database.writing() as connection:
                connection.execute(_WRITE, rows)
