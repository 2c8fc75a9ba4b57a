"""The API tests run against two server processes. These share SQLite and a folder, or the PostgreSQL and S3 servers
that CHALKLM_TEST_DATABASE and CHALKLM_TEST_STORAGE name (`.ci/with-services` starts such a pair)."""

import os
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

import fsspec
import pytest
from sqlalchemy import create_engine, make_url, update

from chalklm.server.settings import Settings
from chalklm.server.store.database import Database
from chalklm.server.store.tables import attempts
from chalklm.server.store.teachers import renew_secret
from tests.server.hosting import PUBLIC, Caller, Room, Server


@dataclass
class Site:
    folder: Path
    database_url: str | None = None
    bucket: str | None = None

    @property
    def settings(self):
        storage = self.bucket and f"s3://{self.bucket}/files?endpoint_url={os.environ['CHALKLM_TEST_STORAGE']}"
        return Settings(self.folder / "data", self.database_url, storage)

    def start(self):
        options = ["--data-dir", self.folder / "data", "--datasets", self.folder / "texts", "--quota", "200"]
        options += ["--database", self.database_url, "--storage", self.settings.storage] if self.bucket else []
        return Server(self.folder, "--public-url", PUBLIC, *options)

    def stored(self):
        """The names in storage, found without the server."""
        if self.bucket:
            return {name.rpartition("/")[2] for name in s3().find(self.bucket)}
        return {path.name for path in (self.folder / "data" / "files").iterdir()}


def s3():
    return fsspec.filesystem("s3", endpoint_url=os.environ["CHALKLM_TEST_STORAGE"], use_listings_cache=False)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "texts").mkdir()
    (folder / "texts" / "Kissa ja ö.TXT").write_bytes(b"miau")
    if "CHALKLM_TEST_DATABASE" not in os.environ:
        return Site(folder)
    name, url = f"test{secrets.token_hex(6)}", make_url(os.environ["CHALKLM_TEST_DATABASE"])
    with create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    s3().mkdir(name)
    return Site(folder, url.set(database=name).render_as_string(hide_password=False), name)


@pytest.fixture(scope="session")
def servers(site):
    with site.start() as first, site.start() as second:  # at once, so that both try to make the tables
        assert first.address != second.address
        yield [first, second]


@pytest.fixture(scope="session")
def database(site, servers):
    return Database(site.settings)


@pytest.fixture(scope="session")
def new_teacher(servers, database):
    return lambda: Caller(servers, renew_secret(database, secrets.token_hex(4)))


@pytest.fixture
def end_minute_in(database):
    """Moves the end of every rate limit's window, so that no test races a clock."""
    return lambda seconds: database.write(update(attempts).values(ends=time.time() + seconds))


@pytest.fixture
def teacher(new_teacher):
    return new_teacher()


@pytest.fixture
def room(teacher):
    return Room(teacher)


@pytest.fixture
def visitor(servers):
    return Caller(servers)
