import contextlib
import sqlite3
import threading

from sqlalchemy import text

from chalklm.server.settings import Settings
from chalklm.server.store.database import Database


def test_a_new_file_opens_while_another_server_is_setting_it_up(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "chalklm.sqlite", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (release := threading.Timer(0.5, other.rollback)).start()
        try:
            database = Database(Settings(tmp_path))
        finally:
            release.join()
    assert database.row(text("PRAGMA journal_mode"))["journal_mode"] == "wal"
    database.engine.dispose()
