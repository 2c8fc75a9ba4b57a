"""Who is calling: a teacher, a pupil, or a visitor."""

import secrets
from dataclasses import dataclass
from typing import Annotated

from anyio import to_thread
from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import select

from chalklm.server.codes import hash_token
from chalklm.server.messages import Id, Membership
from chalklm.server.network import is_private
from chalklm.server.refusals import not_found
from chalklm.server.services import Served, Services
from chalklm.server.store.members import members_by_hash
from chalklm.server.store.tables import classes, teachers
from chalklm.server.store.teachers import HOST

BEARER = HTTPBearer(auto_error=False, description="A teacher's secret, or the token that a pupil got by joining.")
CHALLENGE = {"www-authenticate": "Bearer"}
PROXIED = ("forwarded", "x-forwarded-for", "x-real-ip")


@dataclass(frozen=True)
class Caller:
    teacher: str  # the caller, or the pupil's teacher
    pupil: Membership | None = None


def identify(services: Services, token: str) -> Caller:
    hashed = hash_token(token)
    if member := members_by_hash(services.database, [hashed]).get(hashed):
        return Caller(*member)
    if row := services.database.row(select(teachers.c.name).where(teachers.c.secret_hash == hashed)):
        return Caller(row["name"])
    if secrets.compare_digest(hashed, services.settings.printed_secret or ""):
        return Caller(HOST)
    raise HTTPException(401, "This sign-in is not valid any more. Give your personal code or secret again.", CHALLENGE)


async def _anyone(
    request: Request, services: Served, given: Annotated[HTTPAuthorizationCredentials | None, Depends(BEARER)]
) -> Caller | None:
    if given:
        return await to_thread.run_sync(identify, services, given.credentials)
    direct = not any(name in request.headers for name in PROXIED)
    return Caller(HOST) if direct and is_private(services.settings) else None


Anyone = Annotated[Caller | None, Depends(_anyone)]


async def _member(caller: Anyone) -> Caller:
    if caller is None:
        raise HTTPException(401, "Join a class first, or give the teacher's secret.", CHALLENGE)
    return caller


Member = Annotated[Caller, Depends(_member)]


async def _teacher(caller: Member) -> Caller:
    if caller.pupil:
        raise HTTPException(403, "Only the teacher can do this.")
    return caller


async def _pupil(caller: Member) -> Membership:
    if caller.pupil is None:
        raise HTTPException(403, "Only a pupil can do this. Join a class first.")
    return caller.pupil


Teacher = Annotated[Caller, Depends(_teacher)]
Pupil = Annotated[Membership, Depends(_pupil)]


async def reporter(request: Request, services: Services) -> tuple[str, Membership]:
    """`Pupil` with its token's hash, up to half a second old. FastAPI's dependencies would treble a report's cost."""
    given = await BEARER(request)
    hashed = hash_token(given.credentials if given else "")
    if known := services.reports.senders.get(hashed):
        return hashed, known
    return hashed, await _pupil(await _member(await _anyone(request, services, given)))


def own_class(class_id: Id, caller: Teacher, services: Served) -> str:
    if not services.database.row(select(classes.c.id).filter_by(id=class_id, teacher=caller.teacher)):
        raise not_found("class")
    return class_id


OwnClass = Annotated[str, Depends(own_class)]
