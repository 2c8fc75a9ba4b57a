"""The starter texts, and the files in the `--datasets` folder."""

import json
from pathlib import Path
from urllib.parse import quote

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse
from pydantic import BaseModel

from chalklm.server.settings import Settings


class Dataset(BaseModel):
    name: str
    title: str
    credit: str = ""
    file: str  # a file name, whose extension says how to read it
    bytes: int
    url: str  # relative to the page


def routes(settings: Settings) -> APIRouter:
    router = APIRouter()
    starters = [Dataset(**entry) for entry in json.loads((settings.site / "datasets.json").read_bytes())]

    def files() -> dict[str, Path]:
        paths = sorted(settings.datasets.iterdir()) if settings.datasets else []
        return {path.stem: path for path in paths if path.is_file() and not path.name.startswith(".")}

    @router.get("")
    def list_datasets() -> list[Dataset]:
        own = files()
        return [starter for starter in starters if starter.name not in own] + [
            Dataset(
                name=name, title=name, file=path.name, bytes=path.stat().st_size, url=f"api/datasets/{quote(name)}/file"
            )
            for name, path in own.items()
        ]

    @router.get("/{name}/file")
    def download_dataset(name: str) -> FileResponse:
        if (path := files().get(name)) is None:
            raise HTTPException(404, "There is no dataset of that name.")
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)

    return router
