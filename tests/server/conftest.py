"""The API tests run against two server processes. These share SQLite and a folder, or the PostgreSQL and S3 servers
that CHALKLM_TEST_DATABASE and CHALKLM_TEST_STORAGE name (`.ci/with-services` starts such a pair)."""

import os
import secrets
import time

import pytest
from sqlalchemy import update

from chalklm.server.store.database import Database
from chalklm.server.store.tables import attempts
from chalklm.server.store.teachers import renew_secret
from tests.server.hosting import Caller, Room
from tests.server.sites import Site, school_site


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "texts").mkdir()
    (folder / "texts" / "Kissa ja ö.TXT").write_bytes(b"miau")
    return school_site(folder) if "CHALKLM_TEST_DATABASE" in os.environ else Site(folder)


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
