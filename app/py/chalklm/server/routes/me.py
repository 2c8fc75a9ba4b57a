"""Who the caller is, and what a pupil tells the class."""

from fastapi import APIRouter, Request
from sqlalchemy import select, update

from chalklm.server.access import BEARER, Anyone, Pupil, reporter
from chalklm.server.messages import Desk, Me, Membership, Report
from chalklm.server.services import Served, Services
from chalklm.server.store.tables import pupils

router = APIRouter(prefix="/me")


@router.get("")
async def who_am_i(caller: Anyone) -> Me:
    if caller is None:
        return Me(role="visitor")
    return Me(role="pupil", membership=caller.pupil) if caller.pupil else Me(role="teacher", teacher=caller.teacher)


@router.post("/report", openapi_extra={"security": [{BEARER.scheme_name: []}]})
async def send_report(report: Report, request: Request) -> Membership:
    """It is on the board within a second. The answer tells of changes to the lesson."""
    services: Services = request.app.state.services
    token_hash, pupil = await reporter(request, services)
    services.reports.note(token_hash, report)
    return pupil


@router.post("/leave", status_code=204)
def leave_laptop(pupil: Pupil, services: Served) -> None:
    """Ends this token. The work stays, and the personal code gets it back."""
    services.database.write(update(pupils).filter_by(id=pupil.pupil_id).values(token_hash=None))


@router.get("/desk")
def read_desk(pupil: Pupil, services: Served) -> Desk:
    row = services.database.row(select(pupils.c.desk).filter_by(id=pupil.pupil_id))
    return Desk.model_validate_json(row["desk"]) if row and row["desk"] else Desk()


@router.put("/desk")
def keep_desk(desk: Desk, pupil: Pupil, services: Served) -> Desk:
    services.database.write(update(pupils).filter_by(id=pupil.pupil_id).values(desk=desk.model_dump_json()))
    return desk
