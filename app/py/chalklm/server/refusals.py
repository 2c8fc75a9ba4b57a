"""Whatever goes wrong becomes one sentence in `detail`."""

import errno
import logging
import sqlite3

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy import exc

from chalklm.errors import ChalkError
from chalklm.server.messages import encodable

FULL = "The server's disk is full. Download your work for now, and tell whoever runs the server."
AWAY = "The server cannot reach its storage just now. Try again in a moment."
# Those that a person types, as the page calls them.
FIELDS = {
    "nickname": "The nickname",
    "name": "The name",
    "code": "The code",
    "personal_code": "The personal code",
    "note": "The note",
    "guide": "The guided lesson",
    "answer": "An answer",
}


def not_found(what: str) -> HTTPException:
    """Also the answer for what exists but is someone else's."""
    return HTTPException(404, f"There is no such {what} here. It may have been deleted.")


def log_failure(error: Exception) -> object:
    """Gives the driver's own error, which is what is logged: SQLAlchemy's text would put pupils' data in the log."""
    cause = getattr(error, "orig", None) or error
    logging.getLogger("chalklm").error("Storage failed: %r", cause)
    return cause


def answer_with_sentences(app: FastAPI) -> None:
    app.exception_handler(ChalkError)(_bad_file)
    app.exception_handler(RequestValidationError)(_bad_field)
    for kind in (OSError, exc.OperationalError, exc.TimeoutError):
        app.exception_handler(kind)(_storage_failed)


async def _bad_file(request: Request, error: ChalkError) -> JSONResponse:
    return JSONResponse({"detail": encodable(str(error))}, 400)


async def _bad_field(request: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    path = [str(part)[:40] for part in first["loc"][1:]]
    subject = FIELDS.get(path[-1], f"The field `{'.'.join(path):.80}`") if path else "The request"
    limits = first.get("ctx", {})
    if "max_length" in limits:
        count = limits["max_length"]
        most = f"{count:,} characters" if isinstance(first["input"], str) else f"{count:,} entries"
        detail = f"{subject} is too long. It may have up to {most}."
    elif first["type"] == "missing" or limits.get("min_length") == 1:
        detail = f"{subject} is empty. Fill it in."
    elif first["type"] == "json_invalid":
        detail = "The request is not JSON. /api/openapi.json says what each route takes."
    else:
        detail = f"{subject} cannot have that value. /api/openapi.json says what it takes."
    return JSONResponse({"detail": encodable(detail)}, 422)


async def _storage_failed(request: Request, error: Exception) -> JSONResponse:
    cause = log_failure(error)
    if (
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        or getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == "53100"  # PostgreSQL's disk_full
    ):
        return JSONResponse({"detail": FULL}, 507)
    return JSONResponse({"detail": AWAY}, 503, {"retry-after": "5"})
