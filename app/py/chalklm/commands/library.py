"""Opens a model from wherever it lies and whichever tool made it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from chalklm.commands.activity import need_rest
from chalklm.commands.held import Held
from chalklm.commands.model import hold
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.files import addresses
from chalklm.files.checkpoint import CONFIG, Checkpoint
from chalklm.files.foreign.peer import NeedsBaseError
from chalklm.files.foreign.weights import Foreign
from chalklm.files.opening import ModelFiles, files_beside, open_model
from chalklm.models.code import NeedsConsentError


@dataclass(frozen=True)
class Files:
    """One zip, or the files of a folder by name."""

    name: str
    files: dict[str, IO[bytes]]


@dataclass(frozen=True)
class Unasked:
    """A file's own model code, which has not been run."""

    code: str


@event
@dataclass(frozen=True)
class Loading:
    done: float  # the share of the weights that have been read


@event
@dataclass(frozen=True)
class Caution:
    """Something that the user should know about the model just opened or exported."""

    text: str


@command
async def locate(session: Session, text: str) -> addresses.Address:
    return addresses.locate(text)


@command
async def wanted(session: Session, name: str, config: IO[bytes]) -> list[list[list[str]]]:
    """What to download beside config.json: groups, from each of which any one list of files will do."""
    return files_beside(ModelFiles(name, {CONFIG: config}))


@command
async def open(session: Session, sources: list[Files], run_code: bool = False) -> addresses.Address | Unasked | None:
    """If the files are refused, the model in hand stays.

    An address comes back if they need a base model from there: with the user's consent, add it and call again.
    Their code comes back if they have any: with the user's consent, call again with `run_code`.
    """
    try:
        await open_files(session, [ModelFiles(source.name, source.files) for source in sources], run_code)
    except NeedsBaseError as needs:
        return addresses.locate(needs.address)
    except NeedsConsentError as needs:
        return Unasked(needs.source)
    return None


async def open_files(session: Session, sources: Sequence[ModelFiles], run_code: bool = False) -> None:
    need_rest(session)
    with open_model(sources) as found:
        if isinstance(found, Checkpoint):
            held = Held.from_checkpoint(found, run_code, sources[0].name)
        else:
            held = await _load(session, found)
    need_rest(session)
    hold(session, held)
    for warning in [] if isinstance(found, Checkpoint) else found.warnings:
        session.emit(Caution(warning))


async def _load(session: Session, found: Foreign) -> Held:
    """Each tensor goes to the device before the next is read, so the host never holds the whole model."""
    backend = await session.backend() if session.opening else None
    total, done = sum(parameter.size for parameter in found.targets.values()), 0
    if backend and 4 * total > backend.memory_limit:
        raise ChalkError(
            f"{found.name} needs {4 * total >> 20:,} MB, and {backend.description} has room for "
            f"{backend.memory_limit >> 20:,} MB. Choose a smaller model."
        )
    for parameter, values in found.weights():
        if backend:
            await backend.take([parameter.node])
        parameter.write(values)
        done += parameter.size
        session.emit(Loading(done / total))
        await asyncio.sleep(0)
    return Held(found.model, found.tokeniser, found.name, saved_run=found.run)
