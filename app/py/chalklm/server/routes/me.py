"""Who the caller is, and what a pupil tells the class."""

from fastapi import APIRouter, Request
from sqlalchemy import select, update

from chalklm.server.access import BEARER, Anyone, Pupil, reporter
from chalklm.server.messages import SHEETS, Desk, Me, Membership, Report, Sheet
from chalklm.server.services import Served, Services
from chalklm.server.store.tables import pupils

router = APIRouter(prefix="/me")

MOST_SHEETS = 20


@router.get("")
async def who_am_i(caller: Anyone) -> Me:
    if caller is None:
        return Me(role="visitor")
    return Me(role="pupil", membership=caller.pupil) if caller.pupil else Me(role="teacher", teacher=caller.teacher)


@router.post("/report", openapi_extra={"security": [{BEARER.scheme_name: []}]})
async def send_report(report: Report, request: Request, revision: int | None = None) -> Membership:
    """It is on the board within a second. The answer has the lesson, but no guide if that is still at `revision`."""
    services: Services = request.app.state.services
    token_hash, pupil = await reporter(request, services)
    services.reports.note(token_hash, report)
    if revision == pupil.revision and pupil.lesson.guide:
        return pupil.model_copy(update={"lesson": pupil.lesson.model_copy(update={"guide": None})})
    return pupil


@router.put("/sheet", status_code=204)
def keep_sheet(sheet: Sheet, pupil: Pupil, services: Served) -> None:
    """Progress never falls and an empty answer erases none, so a laptop that knows of neither loses nothing."""
    with services.database.writing() as connection:
        stored = connection.scalar(select(pupils.c.sheets).filter_by(id=pupil.pupil_id))
        sheets = {each.id: each for each in SHEETS.validate_json(stored or "[]")}
        if earlier := sheets.pop(sheet.id, None):
            sheet.done = min(max(sheet.done, earlier.done), sheet.steps)
            for now, before in zip(sheet.answers, earlier.answers, strict=False):
                now.answer = now.answer or (before.answer if before.question == now.question else "")
        kept = SHEETS.dump_json([*sheets.values(), sheet][-MOST_SHEETS:]).decode()
        connection.execute(update(pupils).filter_by(id=pupil.pupil_id).values(sheets=kept))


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
