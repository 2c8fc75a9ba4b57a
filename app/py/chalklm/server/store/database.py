"""SQLite or PostgreSQL, brought up to date when it is opened."""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from alembic import command, config, util
from sqlalchemy import URL, Connection, Executable, RowMapping, create_engine, event, exc, make_url

from chalklm.errors import ChalkError
from chalklm.server.settings import Settings
from chalklm.server.store.reserve import Reserve

SCHOOL_EXTRA = 'Install ChalkLM with its school extra: pip install ".[school]".'
# secure_delete overwrites what is deleted, so that a deleted class cannot be read out of the file.
PRAGMAS = ["busy_timeout=30000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"]
PATIENCE_SECONDS = 30
LOCK = int.from_bytes(b"chalklm")


class Database:
    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self._sqlite = url.get_backend_name() == "sqlite"
        self.reserve = Reserve(Path(str(url.database)) if self._sqlite else None)
        self._turn = threading.Lock()  # so that writers who wait hold no connection
        try:
            self.engine = create_engine(
                url, pool_size=8, max_overflow=0, pool_pre_ping=not self._sqlite, hide_parameters=True
            )
            if self._sqlite:
                event.listen(self.engine, "connect", _set_pragmas)
            self._upgrade()
        except ImportError as error:
            raise ChalkError(f"PostgreSQL needs a driver. {SCHOOL_EXTRA}") from error
        except exc.DatabaseError as error:
            reason = str(error.orig).splitlines()[0]
            raise ChalkError(f"Cannot open the database {url}: {reason}. Check --database or --data-dir.") from error
        self.reserve.fill()

    def rows(self, query: Executable, **values: Any) -> Sequence[RowMapping]:
        with self.engine.connect() as connection:
            return connection.execute(query, values).mappings().all()

    def row(self, query: Executable, **values: Any) -> RowMapping | None:
        return next(iter(self.rows(query, **values)), None)

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction. Writers take turns across all processes, so what one has read stays true until it ends."""
        with self._turn, self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self._sqlite else f"SELECT pg_advisory_xact_lock({LOCK})")
            yield connection

    def write(self, statement: Executable) -> int:
        """Gives the number of rows that changed."""
        with self.writing() as connection:
            return connection.execute(statement).rowcount

    def erase_log(self) -> None:
        """SQLite's log keeps old copies of rows."""
        if self._sqlite:
            with self._turn, self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _upgrade(self) -> None:
        options = config.Config()
        options.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
        with self.writing() as options.attributes["connection"]:
            try:
                command.upgrade(options, "head")
            except util.CommandError as error:
                raise ChalkError("A newer ChalkLM has used this database. Upgrade to serve it.") from error


def _url(settings: Settings) -> URL:
    if settings.database is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(settings.data_dir / "chalklm.sqlite"))
    with contextlib.suppress(exc.ArgumentError, ValueError):
        url = make_url(settings.database)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
        if url.drivername == "sqlite" and url.database:
            return url
    raise ChalkError("--database must look like postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")


def _set_pragmas(connection: Any, record: object) -> None:
    """SQLite does not wait for another process that is changing a new file to WAL at the same moment, so we do."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            for pragma in PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
