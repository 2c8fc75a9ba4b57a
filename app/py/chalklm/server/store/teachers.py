"""Teachers' lasting secrets."""

from sqlalchemy import delete, insert, select

from chalklm.server.codes import hash_token, new_token
from chalklm.server.store.database import Database
from chalklm.server.store.tables import teachers

HOST = "teacher"  # whoever started the server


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
