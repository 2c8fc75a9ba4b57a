"""The run that is kept beside each hand-in, so that the results outlast the pupil's reports."""

from typing import IO

from sqlalchemy import select, update

from chalklm.classroom.summary import run_summary
from chalklm.errors import ChalkError
from chalklm.server.messages import Report, Run
from chalklm.server.store.contents import Bucket, Folder
from chalklm.server.store.database import Database
from chalklm.server.store.tables import files, pupils

HANDED_IN = (files.c.kind == "checkpoint") & (files.c.purpose == "hand-in") & files.c.whole


def run_of(source: IO[bytes], name: str, backend: str) -> str:
    return Run(**run_summary(source, name), backend=backend).model_dump_json()


def reported_backend(database: Database, pupil_id: str | None) -> str:
    row = database.row(select(pupils.c.report).filter_by(id=pupil_id))
    return Report.model_validate_json(row["report"]).backend if row and row["report"] else ""


def add_missing_runs(database: Database, contents: Folder | Bucket) -> None:
    """For the hand-ins that release 0.1 took."""
    for row in database.rows(select(files).where(HANDED_IN, files.c.run.is_(None))):
        try:
            with contents.open(row["sha256"]) as source:
                run = run_of(source, row["name"], reported_backend(database, row["pupil_id"]))
        except (FileNotFoundError, ChalkError):  # as after a restore from a backup that lacks the file
            run = Run(step=row["step"]).model_dump_json()
        database.write(update(files).filter_by(id=row["id"]).values(run=run))
