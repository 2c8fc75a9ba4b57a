"""Writes the model in hand for another tool."""

import contextlib
import io
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast, get_args

from chalklm.commands.library import Caution
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.files.exporting import Format, Way, architecture_for, exported, way_to
from chalklm.files.foreign.ollama import modelfile_for
from chalklm.files.saving import replacing
from chalklm.files.streaming import Files, Streamed, size_of, write_file, write_folder, write_zip


@event
@dataclass(frozen=True)
class Piece:
    """Part of the file that `send` is writing. It takes the place of an earlier one that began at the same place."""

    at: int
    content: bytes
    done: float  # the share of the file that has been sent


class _ToPage(io.RawIOBase):
    """A zip goes back only to write a member's header again, whole."""

    def __init__(self, session: Session, size: int) -> None:
        self._session, self._size, self._at, self._end = session, size, 0, 0

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._end)[whence]
        return self._at

    def write(self, content: Any) -> int:
        at, self._at = self._at, self._at + len(content)
        self._end = max(self._end, self._at)
        if content:
            self._session.emit(Piece(at, bytes(content), min(self._end / self._size, 1)))
        return len(content)


@command
async def ways(session: Session) -> list[Way]:
    return [way_to(format, session.need_run()) for format in get_args(Format)]


@command
async def send(session: Session, format: Format, half: bool = False) -> None:
    """A GGUF file, or else a zip, goes to the page piece by piece, so that Python never holds it."""
    async with _exporting(session, format, half) as content:
        size = content.size if isinstance(content, Streamed) else sum(map(size_of, content.values()))
        await _write(cast(IO[bytes], _ToPage(session, size)), content)


@command
async def modelfile(session: Session, gguf: str) -> str:
    """What Ollama needs beside the GGUF file of this name."""
    run = session.need_run()
    architecture_for(run, "gguf")
    return modelfile_for(gguf, run.model.config, run.tokeniser)


async def export_to(session: Session, path: Path, format: Format, half: bool = False) -> None:
    """Several files make a folder, unless the path ends in .zip or they are the peer's."""
    async with _exporting(session, format, half) as content:
        if not isinstance(content, Streamed) and format != "genai" and path.suffix.lower() != ".zip":
            return await write_folder(path, content)
        if path.is_dir():
            raise ChalkError(f"{path} is a folder, and this export is one file. Give the file's name.")
        with contextlib.ExitStack() as files:
            if format == "gguf":
                beside = files.enter_context(replacing(modelfile_beside(path)))
                beside.write((await modelfile(session, path.name)).encode())
            await _write(files.enter_context(replacing(path)), content)


def modelfile_beside(gguf: Path) -> Path:
    return gguf.with_name(f"{gguf.name.removesuffix('.gguf')}.Modelfile")


@contextlib.asynccontextmanager
async def _exporting(session: Session, format: Format, half: bool) -> AsyncIterator[Files | Streamed]:
    run = session.need_run()
    async with run.paused():
        step = run.step
        yield await exported(run, format, half, lambda text: session.emit(Caution(text)))
        if run.step != step:  # a run that had never trained has nothing to pause
            raise ChalkError("The model began to learn while it was being exported. Export it again.")


async def _write(stream: IO[bytes], content: Files | Streamed) -> None:
    await (write_file(stream, content) if isinstance(content, Streamed) else write_zip(stream, content))
