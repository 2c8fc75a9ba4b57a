"""Teachers' lasting secrets."""

import os
from pathlib import Path

from sqlalchemy import delete, insert, select

from chalklm.server.codes import hash_token, new_token
from chalklm.server.store.database import Database
from chalklm.server.store.tables import teachers

HOST = "teacher"  # whoever started the server
PRINTED = "teacher-secret"  # a file in the data directory


def printed_secret(data_dir: Path) -> str:
    """The same at every start, so that a bookmark keeps working. To be printed again, it cannot be kept as a hash."""
    path = data_dir / PRINTED
    if not (path.exists() and path.stat().st_size):
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w", encoding="ascii") as file:
            file.write(new_token())
    return path.read_text("ascii").strip()


def forget_printed_secret(data_dir: Path) -> bool:
    found = (data_dir / PRINTED).exists()
    (data_dir / PRINTED).unlink(missing_ok=True)
    return found


def teacher_names(database: Database) -> list[str]:
    return [row["name"] for row in database.rows(select(teachers.c.name).order_by(teachers.c.name))]


def renew_secret(database: Database, name: str) -> str:
    secret = new_token()
    with database.writing() as connection:
        connection.execute(delete(teachers).where(teachers.c.name == name))
        connection.execute(insert(teachers).values(name=name, secret_hash=hash_token(secret)))
    return secret


def revoke_secret(database: Database, name: str) -> bool:
    return database.write(delete(teachers).where(teachers.c.name == name)) > 0
