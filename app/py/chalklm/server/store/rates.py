"""Limits on how often something is tried, counted in the database so that they hold across processes."""

import math
import time
from dataclasses import dataclass

from fastapi import HTTPException
from sqlalchemy import delete, insert, select, update

from chalklm.server.codes import hash_token
from chalklm.server.store.database import Database
from chalklm.server.store.tables import attempts

WINDOW_SECONDS = 60


@dataclass(frozen=True)
class Rate:
    what: str
    per_minute: int

    def take(self, database: Database, who: str) -> None:
        key, now = self._key(who), time.time()
        with database.writing() as connection:
            connection.execute(delete(attempts).where(attempts.c.ends <= now))
            row = connection.execute(select(attempts).where(attempts.c.key == key)).first()
            if row is None:
                connection.execute(insert(attempts).values(key=key, ends=now + WINDOW_SECONDS, used=1))
            elif row.used < self.per_minute:
                connection.execute(update(attempts).where(attempts.c.key == key).values(used=row.used + 1))
            else:
                wait = math.ceil(row.ends - now)
                raise HTTPException(429, f"Too many {self.what}. Try again in {wait} s.", {"retry-after": str(wait)})

    def give_back(self, database: Database, who: str) -> None:
        database.write(update(attempts).where(attempts.c.key == self._key(who)).values(used=attempts.c.used - 1))

    def _key(self, who: str) -> str:
        return hash_token(f"{self.what} {who}")


def forget_attempts(database: Database) -> None:
    database.write(delete(attempts).where(attempts.c.ends <= time.time()))
