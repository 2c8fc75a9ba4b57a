"""Where a server keeps things: SQLite and a folder, or the PostgreSQL and S3 servers of `.ci/with-services`."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import fsspec
from sqlalchemy import create_engine, make_url

from chalklm.server.settings import Settings
from tests.server.hosting import PUBLIC, Server


@dataclass
class Site:
    folder: Path
    database_url: str | None = None
    bucket: str | None = None

    @property
    def settings(self):
        storage = self.bucket and f"s3://{self.bucket}/files?endpoint_url={os.environ['CHALKLM_TEST_STORAGE']}"
        return Settings(self.folder / "data", self.database_url, storage)

    @property
    def options(self):
        remote = ["--database", self.database_url, "--storage", self.settings.storage] if self.bucket else []
        return ["--data-dir", self.folder / "data", *remote]

    def start(self):
        texts = self.folder / "texts"
        return Server(self.folder, "--public-url", PUBLIC, "--datasets", texts, "--quota", "200", *self.options)

    def stored(self):
        """The names in storage, found without the server."""
        if self.bucket:
            return {name.rpartition("/")[2] for name in s3().find(self.bucket)}
        return {path.name for path in (self.folder / "data" / "files").iterdir()}


def s3():
    return fsspec.filesystem("s3", endpoint_url=os.environ["CHALKLM_TEST_STORAGE"], use_listings_cache=False)


def school_site(folder):
    """With a new database and a new bucket."""
    name, url = f"test{secrets.token_hex(6)}", make_url(os.environ["CHALKLM_TEST_DATABASE"])
    with create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    s3().mkdir(name)
    return Site(folder, url.set(database=name).render_as_string(hide_password=False), name)
