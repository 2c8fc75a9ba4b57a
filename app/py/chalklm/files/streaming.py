"""Files that are made while they are written, so that a model's weights are never in memory together."""

import json
import zipfile
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from chalklm.errors import ChalkError
from chalklm.files.saving import partial_beside, replacing
from chalklm.records import to_json


@dataclass(frozen=True)
class Streamed:
    size: int
    chunks: Callable[[], AsyncIterator[bytes]]


Files = Mapping[str, bytes | Streamed]


def json_files(records: Mapping[str, Any]) -> dict[str, bytes]:
    return {name: json.dumps(to_json(record)).encode() for name, record in records.items()}


def size_of(content: bytes | Streamed) -> int:
    return len(content) if isinstance(content, bytes) else content.size


async def write_file(stream: IO[bytes], content: bytes | Streamed) -> None:
    if isinstance(content, bytes):
        stream.write(content)
    else:
        async for chunk in content.chunks():
            stream.write(chunk)


async def write_zip(stream: IO[bytes], files: Files) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.file_size = size_of(content)  # from which zipfile decides on 64-bit sizes
            entry.compress_type = zipfile.ZIP_DEFLATED if isinstance(content, bytes) else zipfile.ZIP_STORED
            with archive.open(entry, "w") as member:
                await write_file(member, content)


async def write_folder(folder: Path, files: Files) -> None:
    """Nothing appears in the folder until all is written. It may hold an earlier export, and nothing else."""
    folder = folder.resolve()
    if folder.exists():
        names = {path.name for path in folder.iterdir()} if folder.is_dir() else {folder.name}
        if strangers := sorted(name for name in names - set(files) if not name.startswith(".")):
            raise ChalkError(f"{folder} is in use ({strangers[0]} is there). Choose a new or empty folder.")
    with partial_beside(folder, folder=True) as partial:
        for name, content in files.items():
            with replacing(partial / name) as stream:
                await write_file(stream, content)
        if folder.exists():
            for path in partial.iterdir():
                path.replace(folder / path.name)
        else:
            partial.rename(folder)
