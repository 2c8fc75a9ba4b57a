"""Finds pupils by their tokens."""

import functools

from sqlalchemy import bindparam, select

from chalklm.server.messages import Lesson, Membership
from chalklm.server.store.database import Database
from chalklm.server.store.tables import classes, pupils

_MEMBERS = (
    select(pupils.c.id.label("pupil_id"), classes.c.name.label("class_name"))
    .add_columns(
        *pupils.c["token_hash", "nickname", "class_id", "renewals"], *classes.c["lesson", "revision", "teacher"]
    )
    .join_from(pupils, classes)
    .where(pupils.c.token_hash.in_(bindparam("hashes")))
)


def members_by_hash(database: Database, hashes: list[str]) -> dict[str, tuple[str, Membership]]:
    """For each hash that is a pupil's, the teacher's name and the membership."""
    lesson = functools.cache(Lesson.model_validate_json)
    return {
        row["token_hash"]: (row["teacher"], Membership(**{**row, "lesson": lesson(row["lesson"])}))
        for row in (database.rows(_MEMBERS, hashes=hashes) if hashes else [])
    }
