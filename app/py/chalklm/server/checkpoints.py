"""Uploaded checkpoints, each kept under the hash of its content."""

import hashlib
import shutil
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.datastructures import UploadFile

from chalklm.files.checkpoint import check_checkpoint
from chalklm.files.saving import replacing
from chalklm.server.settings import Settings


class Stored(BaseModel):
    id: str


def routes(settings: Settings) -> APIRouter:
    router = APIRouter()
    folder = settings.data_dir / "checkpoints"
    folder.mkdir(parents=True, exist_ok=True)

    def store(upload: UploadFile) -> Stored:
        check_checkpoint(upload.file, "The upload")
        upload.file.seek(0)
        digest = hashlib.file_digest(upload.file, "sha256").hexdigest()  # type: ignore[call-overload]
        upload.file.seek(0)
        with replacing(folder / f"{digest}.zip") as stream:
            shutil.copyfileobj(upload.file, stream)
        return Stored(id=digest)

    @router.post("")
    async def upload_checkpoint(request: Request) -> Stored:
        """Takes the checkpoint as the multipart field `file`."""
        # The form is read by hand, so that its size is refused before its body is taken.
        if "content-length" not in request.headers:
            raise HTTPException(411, "An upload must state its length.")
        if int(request.headers["content-length"]) > settings.max_upload_bytes:
            raise HTTPException(413, f"A checkpoint may be at most {settings.max_upload_bytes >> 20:,} MB.")
        async with request.form(max_files=1) as form:
            if not isinstance(upload := form.get("file"), UploadFile):
                raise HTTPException(422, "Send the checkpoint as the multipart field `file`.")
            return await run_in_threadpool(store, upload)

    @router.get("/{id}/file")
    def download_checkpoint(id: Annotated[str, Path(pattern="^[0-9a-f]+$", max_length=64)]) -> FileResponse:
        if not (path := folder / f"{id}.zip").exists():
            raise HTTPException(404, "This server has no checkpoint with that id.")
        return FileResponse(path, media_type="application/zip", filename=f"chalklm-{id[:8]}.zip")

    return router
