"""Takes an upload. The form is read here and not by FastAPI, so that a refusal comes before the body does."""

import contextlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import IO, Annotated, Literal

from anyio import to_thread
from fastapi import Depends, HTTPException, Query, Request
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from chalklm.files.checkpoint import check_checkpoint
from chalklm.server.access import Member, own_class
from chalklm.server.guard import FORM_BYTES
from chalklm.server.messages import File, Id, Kind, one_line
from chalklm.server.routes.stored import find
from chalklm.server.services import Served
from chalklm.server.store.files import Place
from chalklm.server.store.hand_ins import reported_backend, run_of
from chalklm.server.store.rates import Rate

PUPIL_RATE, TEACHER_RATE = Rate("uploads", 30), Rate("uploads", 600)
AT_ONCE = 4  # of one pupil, in one process
_FORM = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}
FORM = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}


@dataclass
class _Upload:
    request: Request
    caller: Member
    services: Served
    class_id: Annotated[Id | None, Query(description="A teacher's: the class to share it with.")] = None
    purpose: Annotated[Literal["hand-in", "backup"], Query(description="A pupil's checkpoint or notebook.")] = "hand-in"

    async def take(self, kind: Kind) -> File:
        place = await to_thread.run_sync(self._admit, kind)
        try:
            with self._turn():
                async with self.request.form(max_files=1, max_fields=8) as form:
                    if not isinstance(upload := form.get("file"), UploadFile):
                        raise HTTPException(400, "No whole file arrived. Send it as the multipart field `file`.")
                    name = one_line(upload.filename or "")[-200:] or kind
                    return await to_thread.run_sync(self._keep, place, upload.file, name, limiter=self.services.storing)
        except ClientDisconnect:
            raise HTTPException(400, "The upload was cut off. Send it again.") from None

    def _admit(self, kind: Kind) -> Place:
        teacher, pupil, headers = self.caller.teacher, self.caller.pupil, self.request.headers
        with self.services.database.writing() as connection:
            (PUPIL_RATE if pupil else TEACHER_RATE).take(connection, pupil.pupil_id if pupil else teacher)
        if pupil:
            purpose = "backup" if kind == "dataset" else self.purpose
            place = Place(kind, purpose, teacher, pupil.class_id, pupil.pupil_id)
        else:
            shared = None if self.class_id is None else own_class(self.class_id, self.caller, self.services)
            place = Place(kind, "shared" if shared else "own", teacher, shared)
        if headers.get("content-encoding", "identity") != "identity":
            raise HTTPException(415, "Send the upload as it is, with no Content-Encoding.")
        if "content-length" not in headers:
            raise HTTPException(411, "An upload must state its length in Content-Length.")
        self.services.files.refuse_early(place, int(headers["content-length"]) - FORM_BYTES)
        return place

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        uploading, who = self.services.uploading, self.caller.pupil.pupil_id if self.caller.pupil else ""
        if who and uploading[who] >= AT_ONCE:
            raise HTTPException(429, "Your other uploads are still under way. Wait for them.", {"retry-after": "5"})
        uploading[who] += 1
        try:
            yield
        finally:
            uploading.subtract([who])
            if not uploading[who]:
                del uploading[who]

    def _keep(self, place: Place, source: IO[bytes], name: str) -> File:
        if not source.read(1):
            raise HTTPException(400, f"{name} is empty. Choose another file.")
        source.seek(0)
        facts = asdict(check_checkpoint(source, name)) if place.kind == "checkpoint" else {}
        if (place.kind, place.purpose) == ("checkpoint", "hand-in"):
            facts["run"] = run_of(source, name, reported_backend(self.services.database, place.pupil_id))
        return find(self.services, self.caller, place.kind, self.services.files.add(place, source, name, facts))


Upload = Annotated[_Upload, Depends()]
