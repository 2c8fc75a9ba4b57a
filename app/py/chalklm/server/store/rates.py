"""Limits on how often something is tried, counted in the database so that they hold across processes."""

import math
import time
from dataclasses import dataclass

from fastapi import HTTPException
from sqlalchemy import Connection, delete, insert, select, update

from chalklm.server.codes import hash_token
from chalklm.server.store.database import Database
from chalklm.server.store.tables import attempts

WINDOW_SECONDS = 60


@dataclass(frozen=True)
class Rate:
    what: str
    per_minute: int

    def check(self, connection: Connection, who: str) -> None:
        spent = select(attempts.c.ends).where(attempts.c.key == self._key(who), attempts.c.used >= self.per_minute)
        if (wait := math.ceil((connection.scalar(spent) or 0) - time.time())) > 0:
            raise HTTPException(429, f"Too many {self.what}. Try again in {wait} s.", {"retry-after": str(wait)})

    def take(self, connection: Connection, who: str) -> None:
        self.check(connection, who)
        key, now = self._key(who), time.time()
        connection.execute(delete(attempts).where(attempts.c.key == key, attempts.c.ends <= now))
        if not connection.execute(update(attempts).filter_by(key=key).values(used=attempts.c.used + 1)).rowcount:
            connection.execute(insert(attempts).values(key=key, ends=now + WINDOW_SECONDS, used=1))

    def _key(self, who: str) -> str:
        return hash_token(f"{self.what} {who}")


def forget_attempts(database: Database) -> None:
    database.write(delete(attempts).where(attempts.c.ends <= time.time()))
