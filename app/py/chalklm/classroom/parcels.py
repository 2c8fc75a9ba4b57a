"""The two files of a class with no server: a lesson, and a hand-in. docs/formats.md describes them."""

import io
from dataclasses import asdict
from typing import IO

from chalklm.classroom import Record
from chalklm.classroom.summary import run_summary
from chalklm.errors import ChalkError
from chalklm.files import checkpoint
from chalklm.files.archive import Archive, open_archive
from chalklm.files.manifest import MANIFEST, Format
from chalklm.files.members import Members
from chalklm.sizes import MB

RECORD, MODEL = "record.json", "model.zip"
MOST_RECORD_BYTES = 2 * MB
LESSON, HAND_IN = Format("lesson", version=1), Format("hand-in", version=1)


def pack(kind: Format, record: Record, files: dict[str, bytes]) -> bytes:
    stream = io.BytesIO()
    Members({MANIFEST: kind.manifest(name=kind.name), RECORD: record}, {}, files).write_zip(stream)
    return stream.getvalue()


def read_lesson(stream: IO[bytes], name: str) -> tuple[Record, dict[str, bytes]]:
    """Its record, and its files by name."""
    with open_archive(stream, name) as archive:
        LESSON.read_manifest(archive)
        files = {member: archive.read(member) for member in archive.sizes.keys() - {MANIFEST, RECORD}}
        return archive.json(RECORD, Record, MOST_RECORD_BYTES), files


def read_hand_in(stream: IO[bytes], name: str) -> tuple[Record | None, bytes | None, Record | None]:
    """Its record, its model, and what that model says of itself. A bare checkpoint has no record."""
    with open_archive(stream, name) as archive:
        if _is(archive, LESSON):
            raise ChalkError(f"{name} is a lesson, not a hand-in. Ask the pupil for the file that Hand in saves.")
        if _is(archive, checkpoint.FORMAT):
            stream.seek(0)
            record, model = None, stream.read()
        else:
            HAND_IN.read_manifest(archive)
            record = archive.json(RECORD, Record, MOST_RECORD_BYTES)
            if MODEL not in archive.sizes:
                return record, None, None
            model = archive.read(MODEL)
    facts = asdict(checkpoint.check_checkpoint(io.BytesIO(model), name))
    return record, model, facts | {"run": run_summary(io.BytesIO(model), name)}


def _is(archive: Archive, kind: Format) -> bool:
    return MANIFEST in archive.sizes and archive.json(MANIFEST, Record).get("format") == kind.manifest().format
