"""Notebooks: those that a teacher shares with a class, and the copies that pupils hand in."""

from fastapi import APIRouter, Response

from chalklm.server.access import Member
from chalklm.server.messages import File, Id, Purpose
from chalklm.server.routes import stored
from chalklm.server.routes.paging import Page
from chalklm.server.routes.uploads import FORM, Upload
from chalklm.server.services import Served

router = APIRouter(prefix="/notebooks")


@router.get("")
def list_notebooks(
    caller: Member, services: Served, page: Page, class_id: Id | None = None, purpose: Purpose | None = None
) -> list[File]:
    """Oldest first. A pupil sees their own, and what is shared with their class."""
    return stored.listed(services, caller, page, "notebook", class_id=class_id, purpose=purpose)


@router.post("", openapi_extra=FORM)
async def upload_notebook(upload: Upload) -> File:
    """The server never reads what is in it."""
    return await upload.take("notebook")


@router.get("/{id}/file", **stored.answers_with(stored.BYTES))
def download_notebook(id: Id, caller: Member, services: Served) -> Response:
    return stored.send(services, stored.find(services, caller, "notebook", id), stored.BYTES)


@router.delete("/{id}", status_code=204)
def delete_notebook(id: Id, caller: Member, services: Served) -> None:
    stored.remove(services, caller, "notebook", id)
