"""A teacher makes, opens, changes and deletes classes."""

import time
from typing import Any

import segno
from fastapi import APIRouter, Request
from sqlalchemy import RowMapping, delete, func, insert, select, update

from chalklm.server.access import OwnClass, Teacher
from chalklm.server.codes import hash_code, new_id, new_join_code
from chalklm.server.messages import Class, ClassChange, Invitation, KnownCode, Lesson, Link, NewClass
from chalklm.server.network import is_private, page_address, pupil_addresses
from chalklm.server.refusals import not_found
from chalklm.server.routes.paging import Page
from chalklm.server.services import Served, Services
from chalklm.server.store.tables import classes, files, pupils

router = APIRouter(prefix="/classes")

_CLASSES = select(
    classes,
    select(func.count()).where(pupils.c.class_id == classes.c.id).label("pupils"),
    select(func.sum(files.c.bytes)).where(files.c.class_id == classes.c.id, files.c.whole).label("used"),
)


@router.get("")
def list_classes(caller: Teacher, services: Served, page: Page) -> list[Class]:
    rows = services.database.rows(page.of(_CLASSES.where(classes.c.teacher == caller.teacher), classes.c.number))
    return page.cut([(row["number"], _described(row, services)) for row in rows])


@router.post("")
def create_class(new: NewClass, caller: Teacher, services: Served) -> Class:
    row = {"id": (id := new_id()), "teacher": caller.teacher, "name": new.name, "created": time.time()}
    services.database.write(insert(classes).values(**row, lesson=Lesson().model_dump_json(), revision=0))
    return read_class(id, services)


@router.get("/{class_id}")
def read_class(id: OwnClass, services: Served) -> Class:
    if row := services.database.row(_CLASSES.where(classes.c.id == id)):
        return _described(row, services)
    raise not_found("class")


@router.patch("/{class_id}")
def change_class(id: OwnClass, change: ClassChange, services: Served) -> Class:
    changes: dict[str, Any] = {"name": change.name} if change.name else {}
    if change.lesson:
        changes |= {"lesson": change.lesson.model_dump_json(), "revision": classes.c.revision + 1}
    if changes:
        services.database.write(update(classes).where(classes.c.id == id).values(changes))
    return read_class(id, services)


@router.delete("/{class_id}", status_code=204)
def delete_class(id: OwnClass, services: Served) -> None:
    """With its pupils and all their files."""
    with services.files.deleting():
        services.database.write(delete(classes).where(classes.c.id == id))


@router.post("/{class_id}/invitation")
def invite(id: OwnClass, known: KnownCode, request: Request, services: Served) -> Invitation:
    """Opens joining. Only the code's hash is kept, so the code stays the same only if it is sent along."""
    code = known.code or ""
    if not services.database.row(select(classes.c.id).filter_by(id=id, code_hash=hash_code(code))):
        code = _renew_join_code(services, id)
    scheme, port = request.url.scheme, request.scope["server"][1]
    addresses = pupil_addresses(services.settings, scheme, port)
    links = [
        Link(
            address=address, qr=segno.make_qr(f"{address}#class?join={code}").svg_data_uri(light="#fff", omitsize=True)
        )
        for address in addresses or [page_address(scheme, "localhost", port)]
    ]
    return Invitation(code=code, reachable=bool(addresses) and not is_private(services.settings), links=links)


@router.delete("/{class_id}/invitation", status_code=204)
def close_joining(id: OwnClass, services: Served) -> None:
    """Pupils who have joined stay, and can still return with their personal codes."""
    services.database.write(update(classes).where(classes.c.id == id).values(code_hash=None))


def _renew_join_code(services: Services, id: str) -> str:
    """Draws until it has one that no class has."""
    while True:
        code = new_join_code()
        hashed = hash_code(code)
        with services.database.writing() as connection:
            if not connection.scalar(select(classes.c.id).filter_by(code_hash=hashed)):
                connection.execute(update(classes).filter_by(id=id).values(code_hash=hashed))
                return code


def _described(row: RowMapping, services: Services) -> Class:
    return Class(
        **{**row, "lesson": Lesson.model_validate_json(row["lesson"])},
        joining=row["code_hash"] is not None,
        used_bytes=row["used"] or 0,
        quota_bytes=services.settings.quota_bytes,
    )
