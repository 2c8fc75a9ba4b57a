"""Finding, sending and deleting the stored files that a caller may see."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from fastapi import HTTPException
from fastapi.responses import StreamingResponse
from pathvalidate import sanitize_filename
from sqlalchemy import RowMapping, Select, delete, select

from chalklm.server.access import Caller
from chalklm.server.messages import File, Kind, Run, Score
from chalklm.server.refusals import not_found
from chalklm.server.routes.paging import Page
from chalklm.server.services import Services
from chalklm.server.store.tables import files, pupils

PIECE_BYTES = 1 << 18
BYTES = "application/octet-stream"


def visible(caller: Caller, *kinds: Kind) -> Select[Any]:
    query = select(files, pupils.c.nickname).outerjoin(pupils, files.c.pupil_id == pupils.c.id)
    query = query.where(files.c.whole, files.c.kind.in_(kinds), files.c.teacher == caller.teacher)
    if pupil := caller.pupil:
        allowed = (files.c.pupil_id == pupil.pupil_id) | (files.c.purpose == "shared") | files.c.published
        return query.where(files.c.class_id == pupil.class_id, allowed)
    return query


def described(row: RowMapping, caller: Caller) -> File:
    """A score is between a pupil and the teacher."""
    may_see = row["score"] and (caller.pupil is None or caller.pupil.pupil_id == row["pupil_id"])
    score = Score.model_validate_json(row["score"]) if may_see else None
    return File(**{**row, "score": score, "run": row["run"] and Run.model_validate_json(row["run"])})


def listed(services: Services, caller: Caller, page: Page, *kinds: Kind, **wanted: object) -> list[File]:
    """Oldest first. `wanted` has the values of columns, where None is any."""
    query = visible(caller, *kinds).where(*(files.c[name] == x for name, x in wanted.items() if x is not None))
    rows = services.database.rows(page.of(query, files.c.number))
    return page.cut([(row["number"], described(row, caller)) for row in rows])


def find(services: Services, caller: Caller, kind: Kind, id: str) -> File:
    if row := services.database.row(visible(caller, kind).where(files.c.id == id)):
        return described(row, caller)
    raise not_found(kind)


def remove(services: Services, caller: Caller, kind: Kind, id: str) -> None:
    file = find(services, caller, kind, id)
    if caller.pupil and file.pupil_id != caller.pupil.pupil_id:
        raise HTTPException(403, "You can delete only your own files.")
    with services.files.deleting():
        services.database.write(delete(files).where(files.c.id == id))


def send(services: Services, file: File, media_type: str) -> StreamingResponse:
    source = services.files.contents.open(file.sha256)

    def pieces() -> Iterator[bytes]:
        with source:
            while piece := source.read(PIECE_BYTES):
                yield piece

    return StreamingResponse(pieces(), 200, attachment(file.name) | {"content-length": str(file.bytes)}, media_type)


def attachment(name: str) -> dict[str, str]:
    safe = sanitize_filename(name, "_", platform="universal") or "file"
    return {"content-disposition": f"attachment; filename*=UTF-8''{quote(safe, safe='')}"}


def answers_with(media_type: str) -> dict[str, Any]:
    """Route options that tell OpenAPI of an answer that is not JSON."""
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"response_class": StreamingResponse, "responses": {200: {"content": content}}}
