"""Checkpoints: a teacher's own, starting models, hand-ins, backups and the gallery."""

from fastapi import APIRouter, HTTPException, Response
from sqlalchemy import update

from chalklm.server.access import Member, Teacher
from chalklm.server.messages import File, Id, Marking, Purpose
from chalklm.server.routes import stored
from chalklm.server.routes.paging import Page
from chalklm.server.routes.uploads import FORM, Upload
from chalklm.server.services import Served
from chalklm.server.store.tables import files

router = APIRouter(prefix="/checkpoints")


@router.get("")
def list_checkpoints(
    caller: Member,
    services: Served,
    page: Page,
    class_id: Id | None = None,
    purpose: Purpose | None = None,
    published: bool | None = None,
) -> list[File]:
    """Oldest first. A pupil sees their own, and what is shared or published in their class."""
    return stored.listed(services, caller, page, "checkpoint", class_id=class_id, purpose=purpose, published=published)


@router.post("", openapi_extra=FORM)
async def upload_checkpoint(upload: Upload) -> File:
    """Answers once the file is durable. The same bytes again give the same file."""
    return await upload.take("checkpoint")


@router.get("/{id}/file", **stored.answers_with("application/zip"))
def download_checkpoint(id: Id, caller: Member, services: Served) -> Response:
    return stored.send(services, stored.find(services, caller, "checkpoint", id), "application/zip")


@router.patch("/{id}")
def mark_checkpoint(id: Id, marking: Marking, caller: Teacher, services: Served) -> File:
    """Scores a hand-in, or puts it in the class's gallery. A score of null takes the score away."""
    file = stored.find(services, caller, "checkpoint", id)
    if file.purpose != "hand-in":
        raise HTTPException(409, "Only a hand-in can be scored or published.")
    changes: dict[str, object] = {} if marking.published is None else {"published": marking.published}
    if "score" in marking.model_fields_set:
        changes["score"] = marking.score and marking.score.model_dump_json()
    if changes:
        services.database.write(update(files).where(files.c.id == id).values(changes))
    return stored.find(services, caller, "checkpoint", id)


@router.delete("/{id}", status_code=204)
def delete_checkpoint(id: Id, caller: Member, services: Served) -> None:
    stored.remove(services, caller, "checkpoint", id)
