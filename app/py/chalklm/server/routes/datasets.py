"""Datasets: the starter texts, the files of the `--datasets` folder, and uploads."""

import json
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from chalklm.server.access import Member
from chalklm.server.messages import Dataset, File, Id, as_id, one_line
from chalklm.server.routes import stored
from chalklm.server.routes.paging import Page
from chalklm.server.routes.uploads import FORM, Upload
from chalklm.server.services import Served
from chalklm.server.settings import Settings
from chalklm.server.store.tables import files

router = APIRouter(prefix="/datasets")


@router.get("")
def list_datasets(caller: Member, services: Served, page: Page, class_id: Id | None = None) -> list[Dataset]:
    """A teacher's own uploads come last, or with `class_id` those shared with that class."""
    query = stored.visible(caller, "dataset")
    if not caller.pupil:
        query = query.where(files.c.class_id == class_id, files.c.pupil_id.is_(None))
    rows = services.database.rows(page.of(query, files.c.number))
    provided = _provided(services.settings)
    uploads = [(row["number"], _uploaded(stored.described(row, caller))) for row in rows]
    return page.cut([*enumerate(provided, -len(provided)), *uploads])


@router.post("", openapi_extra=FORM)
async def upload_dataset(upload: Upload) -> File:
    """Its `id` is the dataset's name. The server never reads what is in it."""
    return await upload.take("dataset")


@router.get("/{name}/file", **stored.answers_with(stored.BYTES))
def download_dataset(name: str, caller: Member, services: Served) -> Response:
    if path := _folder(services.settings).get(name):
        return FileResponse(path, 200, stored.attachment(one_line(path.name)), stored.BYTES)
    return stored.send(services, stored.find(services, caller, "dataset", as_id(name)), stored.BYTES)


@router.delete("/{name}", status_code=204)
def delete_dataset(name: Id, caller: Member, services: Served) -> None:
    stored.remove(services, caller, "dataset", name)


def _folder(settings: Settings) -> dict[str, Path]:
    paths = sorted(settings.datasets.iterdir()) if settings.datasets else []
    return {one_line(path.stem): path for path in paths if path.is_file() and not path.name.startswith((".", "~$"))}


def _provided(settings: Settings) -> list[Dataset]:
    folder = _folder(settings)
    starters = [Dataset(**entry) for entry in json.loads((settings.site / "datasets.json").read_bytes())]
    return [starter for starter in starters if starter.name not in folder] + [
        Dataset(name=name, title=name, file=one_line(path.name), bytes=path.stat().st_size, url=_url(name))
        for name, path in folder.items()
    ]


def _uploaded(file: File) -> Dataset:
    title = PurePosixPath(file.name).stem
    return Dataset(name=file.id, title=title, file=file.name, bytes=file.bytes, url=_url(file.id), purpose=file.purpose)


def _url(name: str) -> str:
    return f"api/datasets/{quote(name)}/file"
