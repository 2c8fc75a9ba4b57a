"""Opens a model from wherever it lies and whichever tool made it, and saves the one in hand."""

import asyncio
import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from chalklm.backends import Backend
from chalklm.commands.model import hold
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.files import addresses
from chalklm.files import wanted as wanting
from chalklm.files.archive import open_archive
from chalklm.files.changes import Base
from chalklm.files.checkpoint import CHANGES, Checkpoint, checkpoint_in, write_checkpoint
from chalklm.files.foreign.peer import NeedsBaseError
from chalklm.files.foreign.weights import Foreign
from chalklm.files.opening import ModelFiles, files_at, open_model
from chalklm.files.packing import Bits, check_bits, check_room, repacked
from chalklm.files.saving import replacing
from chalklm.files.wanted import Wanted
from chalklm.models import LanguageModel
from chalklm.models.code import NeedsConsentError
from chalklm.ops.waiting import IN_BROWSER
from chalklm.training.run import Run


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


@dataclass(frozen=True)
class Fetching:
    """Outside the browser, a model's weights are about to be downloaded."""

    name: str
    size: int
    memory: int  # about the bytes that it will take


class Bases:
    """The models that the session has opened, for as long as any of their weights is in use."""

    def __init__(self) -> None:
        self._opened: list[Base] = []

    def add(self, base: Base) -> None:
        self._opened = [*(other for other in self._opened if other.in_use), base]

    def of(self, model: LanguageModel) -> tuple[Base | None, set[str]]:
        """The one that it comes from, and the weights that it still shares with that."""
        shared = ((base, base.unchanged(model)) for base in self._opened)
        return next((pair for pair in shared if pair[1]), (None, set()))


@event
@dataclass(frozen=True)
class Caution:
    """Something that the user should know about the model just opened or exported."""

    text: str


@command
async def locate(session: Session, text: str) -> addresses.Address:
    return addresses.locate(text)


@command
async def wanted(
    session: Session,
    name: str,
    files: dict[str, IO[bytes]],
    sizes: dict[str, int],
    absent: list[str],
    bits: Bits = None,
) -> Wanted:
    """What to download next, as chalklm.files.wanted decides."""
    return wanting.wanted(name, files, sizes, absent, bits, await _device(session))


async def _device(session: Session) -> Backend | None:
    """The one whose limit a model must keep to. Outside a browser, the processor has all the machine's memory."""
    backend = await session.backend() if session.opening else None
    return backend if backend and (session.host or not backend.software) else None


@command
async def open(
    session: Session, sources: list[Files], run_code: bool = False, bits: Bits = None, changes: IO[bytes] | None = None
) -> addresses.Address | Unasked | None:
    """If the files are refused, the model in hand stays. `changes` are to this model, from `workspace.snapshot`.

    An address comes back if they need a base model from there: with the user's consent, add it and call again.
    Their code comes back if they have any: with the user's consent, call again with `run_code`.
    """
    try:
        await open_files(session, [ModelFiles(each.name, each.files) for each in sources], run_code, bits, changes)
    except NeedsBaseError as needs:
        return addresses.locate(needs.address)
    except NeedsConsentError as needs:
        return Unasked(needs.source)
    return None


async def open_files(
    session: Session,
    sources: Sequence[ModelFiles],
    run_code: bool = False,
    bits: Bits = None,
    changes: IO[bytes] | None = None,
) -> None:
    session.need_rest()
    name, later = sources[0].name, None
    with open_model(sources) as found:
        base = Base(found.tokeniser, bits)
        if changes:
            with open_archive(changes, name) as archive:
                later, made_to = checkpoint_in(archive, found.tokeniser), CHANGES.read_manifest(archive).base
            if later.python is not None and not run_code:  # asked before the base's weights are read
                raise NeedsConsentError(name, later.python)
        if isinstance(found, Checkpoint):
            for held in found.weights.values():
                base.count(held)
            if bits:
                found.weights = {weight: repacked(held, bits) for weight, held in found.weights.items()}
            run = found.restored(run_code, name)
        else:
            run = await _load(session, found, base, bits)
    base.remember(run.model)
    if later:
        if made_to != base.name:
            raise ChalkError(f"This model holds changes to another version of {name}. Open that version first.")
        run = later.restored(run_code, name, run.model)
    session.need_rest()
    session.state(Bases).add(base)
    hold(session, run)
    for warning in [] if isinstance(found, Checkpoint) else found.warnings:
        session.emit(Caution(warning))


async def _load(session: Session, found: Foreign, base: Base, bits: Bits) -> Run:
    """Each tensor goes to the device before the next is read, so the host never holds the whole model."""
    backend = await session.backend() if session.opening else None
    total, done = sum(parameter.size for parameter in found.targets.values()), 0
    found.reserve(bits)
    check_room(found.name, found.model, await _device(session))
    for parameter, values in found.weights():
        base.count(values)
        parameter.write(repacked(values, bits))
        if backend:
            await backend.take([parameter.variable])
        done += parameter.size
        session.emit(Loading(done / total))
        await asyncio.sleep(0)
    run = Run(found.model, found.tokeniser, found.name)
    if found.run:
        run.restore(found.run)
    return run


@command
async def save(session: Session) -> bytes:
    stream = io.BytesIO()
    write_checkpoint(stream, await Checkpoint.of(session.need_run()))
    return stream.getvalue()


async def open_bytes(session: Session, name: str, content: bytes, run_code: bool = False) -> None:
    """If the file is refused, the model in hand stays."""
    await open_files(session, [ModelFiles(name, {name: io.BytesIO(content)})], run_code)


async def save_file(session: Session, path: Path) -> None:
    checkpoint = await Checkpoint.of(session.need_run())
    with replacing(path) as stream:
        write_checkpoint(stream, checkpoint)


async def open_file(
    session: Session, place: str | Path, follow_reference: bool = False, run_code: bool = False, bits: Bits = None
) -> None:
    """A zip or a folder; and outside the browser, a URL or a Hugging Face repository."""

    def announce(name: str, size: int, step: Wanted) -> None:
        session.emit(Fetching(name, size, step.memory))

    def download(address: str) -> ModelFiles:
        if IN_BROWSER:
            raise ChalkError("A notebook cannot download a model. Open it under Models, and it is `model` here.")
        from chalklm.files.fetching import download_model

        return download_model(addresses.locate(address), stack, bits, announce)

    check_bits(bits)
    with contextlib.ExitStack() as stack:
        sources = [download(place) if isinstance(place, str) and addresses.is_address(place) else files_at(Path(place))]
        while True:
            try:
                return await open_files(session, sources, run_code, bits)
            except NeedsBaseError as needs:
                if not follow_reference:
                    raise
                sources.append(download(needs.address))
