"""Saves the model in hand, and opens saved ones."""

import io
from pathlib import Path
from typing import IO

from chalklm.commands.held import Held
from chalklm.commands.model import hold
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.commands.train import need_rest
from chalklm.files.checkpoint import read_checkpoint, write_checkpoint
from chalklm.files.saving import replacing


@command
async def save(session: Session) -> bytes:
    stream = io.BytesIO()
    write_checkpoint(stream, await session.need_model().to_checkpoint())
    return stream.getvalue()


@command
async def open(session: Session, name: str, content: bytes) -> None:
    """If the file is refused, the model in hand stays."""
    _open(session, io.BytesIO(content), name)


async def save_file(session: Session, path: Path) -> None:
    checkpoint = await session.need_model().to_checkpoint()
    with replacing(path) as stream:
        write_checkpoint(stream, checkpoint)


async def open_file(session: Session, path: Path) -> None:
    with path.open("rb") as stream:
        _open(session, stream, path.name)


def _open(session: Session, stream: IO[bytes], name: str) -> None:
    need_rest(session)
    hold(session, Held.from_checkpoint(read_checkpoint(stream, name)))
