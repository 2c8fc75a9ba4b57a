"""A teacher watches a class's pupils, manages them, and takes their results away."""

import time

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import Executable, RowMapping, delete, func, select, update

from chalklm.classroom.results import results_csv
from chalklm.server.access import Caller, OwnClass, Teacher
from chalklm.server.codes import hash_code, new_personal_code
from chalklm.server.exports import models_zip
from chalklm.server.messages import SHEETS, File, Id, Naming, PersonalCode, Report, Run, Seat
from chalklm.server.refusals import not_found
from chalklm.server.routes import stored
from chalklm.server.routes.classes import read_class
from chalklm.server.routes.joining import free_nickname
from chalklm.server.routes.paging import Page
from chalklm.server.services import Served, Services
from chalklm.server.store.hand_ins import HANDED_IN
from chalklm.server.store.tables import files, pupils
from chalklm.server.stuck import why_stuck

router = APIRouter(prefix="/classes/{class_id}")

_THEIRS = (files.c.pupil_id == pupils.c.id) & HANDED_IN
_SEATS = select(
    *pupils.c["id", "nickname", "joined", "seen", "report", "sheets"],
    select(func.count()).where(_THEIRS).label("hand_ins"),
    select(files.c.run).where(_THEIRS).order_by(files.c.number.desc()).limit(1).label("run"),
)


@router.get("/board")
def read_board(id: OwnClass, services: Served, reveal: bool = False) -> list[Seat]:
    """Every pupil, in the order of joining. Samples, error messages and answers are left out without `reveal`."""
    rows = services.database.rows(_SEATS.where(pupils.c.class_id == id).order_by(pupils.c.joined))
    return [_seat(row, time.time(), reveal) for row in rows]


@router.get("/backups")
def list_backups(id: OwnClass, caller: Teacher, services: Served, page: Page) -> list[File]:
    """The models and the texts that pupils have backed up, oldest first."""
    return stored.listed(services, caller, page, "checkpoint", "dataset", class_id=id, purpose="backup")


@router.patch("/pupils/{pupil_id}", status_code=204)
def rename_pupil(id: OwnClass, pupil_id: Id, naming: Naming, services: Served) -> None:
    with services.database.writing() as connection:
        names = free_nickname(connection, id, naming.nickname, pupil_id)
        if not connection.execute(update(pupils).filter_by(id=pupil_id, class_id=id).values(names)).rowcount:
            raise not_found("pupil")


@router.delete("/pupils/{pupil_id}", status_code=204)
def remove_pupil(id: OwnClass, pupil_id: Id, services: Served) -> None:
    """With all their files."""
    with services.files.deleting():
        _change_pupil(services, delete(pupils).filter_by(id=pupil_id, class_id=id))


@router.post("/pupils/{pupil_id}/code")
def renew_personal_code(id: OwnClass, pupil_id: Id, services: Served) -> PersonalCode:
    """The old code stops working."""
    code = new_personal_code()
    renewed = {"code_hash": hash_code(code), "renewals": pupils.c.renewals + 1}
    _change_pupil(services, update(pupils).filter_by(id=pupil_id, class_id=id).values(renewed))
    return PersonalCode(personal_code=code)


@router.get("/results.csv", **stored.answers_with("text/csv"))
def export_results(id: OwnClass, caller: Teacher, services: Served) -> Response:
    seats = [seat.model_dump() for seat in read_board(id, services, reveal=True)]
    content = results_csv(seats, [file.model_dump() for file in _hand_ins(services, caller, id)])
    return Response(content, 200, stored.attachment(f"{read_class(id, services).name} results.csv"), "text/csv")


@router.get("/models.zip", **stored.answers_with("application/zip"))
def export_models(id: OwnClass, caller: Teacher, services: Served) -> Response:
    """Every hand-in."""
    pieces = models_zip(_hand_ins(services, caller, id), services.files.contents)
    headers = stored.attachment(f"{read_class(id, services).name} models.zip")
    return StreamingResponse(pieces, 200, headers, "application/zip")


def _seat(row: RowMapping, now: float, reveal: bool) -> Seat:
    report = Report.model_validate_json(row["report"]) if row["report"] else None
    handed_in = Run.model_validate_json(row["run"]) if row["run"] and not (report and report.step) else None
    sheets = SHEETS.validate_json(row["sheets"] or "[]")
    if not reveal:
        report = report and report.model_copy(update={"sample": "", "problem": ""})
        handed_in = handed_in and handed_in.model_copy(update={"sample": ""})
        sheets = [sheet.model_copy(update={"answers": []}) for sheet in sheets]
    silent = max(0, now - (row["seen"] or row["joined"]))
    return Seat(
        **{**row, "report": report, "seen": silent if report else None, "sheets": sheets},
        pupil_id=row["id"],
        stuck=why_stuck(report, silent),
        handed_in=handed_in,
    )


def _change_pupil(services: Services, statement: Executable) -> None:
    if not services.database.write(statement):
        raise not_found("pupil")


def _hand_ins(services: Services, caller: Caller, class_id: str) -> list[File]:
    query = stored.visible(caller, "checkpoint").where(files.c.class_id == class_id, files.c.purpose == "hand-in")
    return [stored.described(row, caller) for row in services.database.rows(query.order_by(files.c.number))]
