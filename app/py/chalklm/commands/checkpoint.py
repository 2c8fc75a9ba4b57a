"""Saves the model in hand, and opens saved ones."""

import contextlib
import io
from pathlib import Path

from chalklm.commands import library
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.files.addresses import locate
from chalklm.files.checkpoint import write_checkpoint
from chalklm.files.foreign.peer import NeedsBaseError
from chalklm.files.opening import ModelFiles
from chalklm.files.saving import replacing


@command
async def save(session: Session) -> bytes:
    stream = io.BytesIO()
    write_checkpoint(stream, await session.need_model().to_checkpoint())
    return stream.getvalue()


@command
async def open(session: Session, name: str, content: bytes, run_code: bool = False) -> None:
    """If the file is refused, the model in hand stays."""
    await library.open_files(session, [ModelFiles(name, {name: io.BytesIO(content)})], run_code)


async def save_file(session: Session, path: Path) -> None:
    checkpoint = await session.need_model().to_checkpoint()
    with replacing(path) as stream:
        write_checkpoint(stream, checkpoint)


async def open_file(
    session: Session, place: str | Path, follow_reference: bool = False, run_code: bool = False
) -> None:
    """Outside the browser: a zip, a folder, a URL or a Hugging Face repository."""
    from chalklm.files.fetching import download_model, find_model

    with contextlib.ExitStack() as stack:
        sources = [find_model(place, stack)]
        while True:
            try:
                return await library.open_files(session, sources, run_code)
            except NeedsBaseError as needs:
                if not follow_reference:
                    raise
                sources.append(download_model(locate(needs.address), stack))
