"""A pupil joins a class with its code, or returns to it with their own."""

import ipaddress
import time
import unicodedata

from fastapi import APIRouter, HTTPException, Request
from sqlalchemy import Column, Connection, func, insert, select, update

from chalklm.server.access import identify
from chalklm.server.codes import hash_code, hash_token, new_id, new_personal_code, new_token
from chalklm.server.messages import Joining, PersonalCode, Welcome
from chalklm.server.network import ip_address
from chalklm.server.services import Served, Services
from chalklm.server.store.rates import Rate
from chalklm.server.store.tables import classes, pupils

router = APIRouter()

MAX_PUPILS = 500
# A whole school may share one address, so it is mostly the wrong codes that count.
WRONG_CODES, SIGN_INS = Rate("wrong codes from this network", 100), Rate("sign-ins from this network", 1000)
NO_CLASS = "No class is open with that code. Check it, or ask your teacher to open joining."
NO_PUPIL = "No pupil has that personal code. Check it, or ask your teacher for a new one."


@router.post("/join")
def join_class(joining: Joining, request: Request, services: Served) -> Welcome:
    class_id = _guess(services, request, classes.c.code_hash, joining.code, NO_CLASS)
    token, code = new_token(), new_personal_code()
    row = {"id": new_id(), "class_id": class_id, "code_hash": hash_code(code), "token_hash": hash_token(token)}
    with services.database.writing() as connection:
        if not connection.scalar(select(classes.c.code_hash).filter_by(id=class_id)):
            raise HTTPException(404, NO_CLASS)
        if connection.execute(select(func.count()).where(pupils.c.class_id == class_id)).scalar_one() >= MAX_PUPILS:
            raise HTTPException(409, f"This class has {MAX_PUPILS} pupils already. Ask your teacher to make another.")
        names = free_nickname(connection, class_id, joining.nickname, "")
        connection.execute(insert(pupils).values(**row, **names, joined=time.time()))
    return _welcome(services, token, code)


@router.post("/return")
def return_to_class(given: PersonalCode, request: Request, services: Served) -> Welcome:
    """The token on any other laptop stops working."""
    pupil_id, token = _guess(services, request, pupils.c.code_hash, given.personal_code, NO_PUPIL), new_token()
    services.database.write(update(pupils).filter_by(id=pupil_id).values(token_hash=hash_token(token)))
    return _welcome(services, token, given.personal_code)


def free_nickname(connection: Connection, class_id: str, nickname: str, pupil_id: str) -> dict[str, str]:
    """The columns that give this pupil the nickname, unless another has it."""
    folded = unicodedata.normalize("NFKC", nickname).casefold()
    if connection.scalar(select(pupils.c.id).filter_by(class_id=class_id, folded=folded)) not in (None, pupil_id):
        raise HTTPException(409, "That nickname is taken. Choose another, or if it is yours, use your personal code.")
    return {"nickname": nickname, "folded": folded}


def _guess(services: Services, request: Request, hashes: Column[str], code: str, refusal: str) -> str:
    """The id of the row with that code. One transaction looks and counts, so guesses at once cannot pass the limit."""
    who, hashed = _network(request.client.host if request.client else ""), hash_code(code)
    with services.database.writing() as connection:
        WRONG_CODES.check(connection, who)
        id = connection.scalar(select(hashes.table.c.id).where(hashes == hashed))
        (SIGN_INS if id else WRONG_CODES).take(connection, who)
    if not id:
        raise HTTPException(404, refusal)
    return str(id)


def _network(host: str) -> str:
    """One IPv6 machine can choose among all the addresses of its /64."""
    address = ip_address(host)
    return str(ipaddress.IPv6Network((int(address), 64), strict=False) if address and address.version == 6 else address)


def _welcome(services: Services, token: str, code: str) -> Welcome:
    return Welcome.model_validate(
        {"token": token, "personal_code": code, "membership": identify(services, token).pupil}
    )
