"""A teacher watches a class's pupils, manages them, and takes their results away."""

import time

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import Executable, delete, func, select, update

from chalklm.server.access import Caller, OwnClass, Teacher
from chalklm.server.codes import hash_code, new_personal_code
from chalklm.server.exports import models_zip, results_csv
from chalklm.server.messages import File, Id, Naming, PersonalCode, Report, Seat
from chalklm.server.refusals import not_found
from chalklm.server.routes import stored
from chalklm.server.routes.classes import read_class
from chalklm.server.routes.joining import free_nickname
from chalklm.server.services import Served, Services
from chalklm.server.store.tables import files, pupils
from chalklm.server.stuck import why_stuck

router = APIRouter(prefix="/classes/{class_id}")

_HANDED_IN = select(func.count()).where(files.c.pupil_id == pupils.c.id, files.c.purpose == "hand-in", files.c.whole)
_SEATS = select(*pupils.c["id", "nickname", "joined", "seen", "report"], _HANDED_IN.label("hand_ins"))


@router.get("/board")
def read_board(id: OwnClass, services: Served, reveal: bool = False) -> list[Seat]:
    """Every pupil, in the order of joining. Samples and error messages are blank without `reveal`."""
    seats, now = [], time.time()
    for row in services.database.rows(_SEATS.where(pupils.c.class_id == id).order_by(pupils.c.joined)):
        report = Report.model_validate_json(row["report"]) if row["report"] else None
        if report and not reveal:
            report.sample = report.problem = ""
        silent = max(0, now - (row["seen"] or row["joined"]))
        seen, stuck = silent if report else None, why_stuck(report, silent)
        seats.append(Seat(**{**row, "report": report, "seen": seen}, pupil_id=row["id"], stuck=stuck))
    return seats


@router.patch("/pupils/{pupil_id}", status_code=204)
def rename_pupil(id: OwnClass, pupil_id: Id, naming: Naming, services: Served) -> None:
    with services.database.writing() as connection:
        names = free_nickname(connection, id, naming.nickname, pupil_id)
        if not connection.execute(update(pupils).filter_by(id=pupil_id, class_id=id).values(names)).rowcount:
            raise not_found("pupil")


@router.delete("/pupils/{pupil_id}", status_code=204)
def remove_pupil(id: OwnClass, pupil_id: Id, services: Served) -> None:
    """With all their files."""
    _change_pupil(services, delete(pupils).filter_by(id=pupil_id, class_id=id))
    services.files.sweep()


@router.post("/pupils/{pupil_id}/code")
def renew_personal_code(id: OwnClass, pupil_id: Id, services: Served) -> PersonalCode:
    """The old code stops working."""
    code = new_personal_code()
    _change_pupil(services, update(pupils).filter_by(id=pupil_id, class_id=id).values(code_hash=hash_code(code)))
    return PersonalCode(personal_code=code)


@router.get("/results.csv", **stored.answers_with("text/csv"))
def export_results(id: OwnClass, caller: Teacher, services: Served) -> Response:
    content = results_csv(read_board(id, services), _hand_ins(services, caller, id))
    return Response(content, 200, stored.attachment(f"{read_class(id, services).name} results.csv"), "text/csv")


@router.get("/models.zip", **stored.answers_with("application/zip"))
def export_models(id: OwnClass, caller: Teacher, services: Served) -> Response:
    """Every hand-in."""
    pieces = models_zip(_hand_ins(services, caller, id), services.files.contents)
    headers = stored.attachment(f"{read_class(id, services).name} models.zip")
    return StreamingResponse(pieces, 200, headers, "application/zip")


def _change_pupil(services: Services, statement: Executable) -> None:
    if not services.database.write(statement):
        raise not_found("pupil")


def _hand_ins(services: Services, caller: Caller, class_id: str) -> list[File]:
    query = stored.visible(caller, "checkpoint").where(files.c.class_id == class_id, files.c.purpose == "hand-in")
    return [stored.described(row, caller) for row in services.database.rows(query.order_by(files.c.number))]
