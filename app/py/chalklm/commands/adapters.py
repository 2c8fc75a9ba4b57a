"""The named adapters of the model in hand."""

import io
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from chalklm.commands.library import Caution, Files
from chalklm.commands.model import hold
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.files.adapters import FORMAT, checksum, read_adapter, write_adapter
from chalklm.files.archive import Archive, open_archive, open_loose
from chalklm.files.contents import plain_name
from chalklm.files.foreign import peft
from chalklm.files.saving import replacing
from chalklm.models import copy_model
from chalklm.models.adapters import LONGEST_NAME
from chalklm.training.run import Run
from chalklm.training.tuning import Tuning


def _resting(session: Session) -> Run:
    session.need_rest()
    return session.need_run()


@command
async def create(session: Session, tuning: Tuning) -> None:
    """It changes nothing until it has been trained."""
    run = _resting(session)
    run.model.adapters.create(tuning.adapter, tuning.rank, tuning.alpha, tuning.weights)
    hold(session, run)


@command
async def rename(session: Session, name: str, new_name: str) -> None:
    run = _resting(session)
    run.model.adapters.rename(name, new_name)
    hold(session, run)


@command
async def delete(session: Session, name: str) -> None:
    """The record of a run that was training it goes too."""
    run = _resting(session)
    trained = run.adapter is run.model.adapters.find(name)
    run.model.adapters.delete(name)
    hold(session, run.untrained() if trained else run)


@command
async def attach(session: Session, name: str | None) -> None:
    """None detaches."""
    run = _resting(session)
    if name is None:
        run.model.adapters.detach()
    else:
        run.model.adapters.attach(name)
    hold(session, run)


@command
async def merge(session: Session, name: str) -> None:
    """Into a copy, since the model from before fine-tuning shares these weights."""
    run = _resting(session)
    adapter = run.model.adapters.find(name)
    model = await copy_model(run.model, run.model.matching(list(adapter.pairs)).values())
    await model.adapters.merge(name)
    hold(session, replace(run.untrained(), model=model, base_tokeniser=run.tokeniser_of(adapter)))


@command
async def save(session: Session, name: str) -> bytes:
    stream = io.BytesIO()
    await write_adapter(stream, _resting(session).model, name, session.need_run().private)
    return stream.getvalue()


@command
async def open(session: Session, name: str, content: bytes) -> str:
    """Adds the adapter in a zip and attaches it. Gives its name, with a number after it if that was taken."""
    return await _add(session, open_archive(io.BytesIO(content), name))


@command
async def open_folder(session: Session, source: Files) -> str:
    """The same, for the loose files of a PEFT adapter."""
    return await _add(session, open_loose(source.files, source.name))


async def _add(session: Session, opening: AbstractContextManager[Archive]) -> str:
    run, base = _resting(session), None
    with opening as archive:
        if archive.sizes.keys() & {peft.CONFIG, peft.WEIGHTS}:
            (saved, base), manifest = await peft.read_peft(archive, run), FORMAT.manifest()
        else:
            saved, manifest = read_adapter(archive, run.model, run.base_tokeniser)
    if manifest.vocab_size > run.model.config.vocab_size:
        run = await run.grown(manifest.vocab_size)
    numbered = (f"{saved.entry.name[: LONGEST_NAME - 3]} {n}" for n in range(2, 100))
    free = next(option for option in (saved.entry.name, *numbered) if option not in run.model.adapters)
    saved.add_to(run.model, free)
    run.model.adapters.attach(free)
    run.private |= manifest.private
    hold(session, run)
    if manifest.base and manifest.base != await checksum(run.model):
        advice = "so it may write nonsense here. Detach it, or open the model that it was trained on."
        session.emit(Caution(f"The adapter in {archive.name} was trained on another model's weights, {advice}"))
    if base and PurePosixPath(base).name.casefold() != PurePosixPath(run.name).name.casefold():
        session.emit(
            Caution(
                f"The adapter in {archive.name} was trained on {plain_name(base)}, and this model is called "
                f"{run.name}. If they are not the same model, it may write nonsense here."
            )
        )
    return free


async def save_file(session: Session, name: str, path: Path) -> None:
    content = await save(session, name)
    with replacing(path) as stream:
        stream.write(content)


async def open_file(session: Session, path: Path) -> str:
    """A zip, or the folder of a PEFT adapter, or either of its two files."""
    folder = path.parent if path.name in (peft.CONFIG, peft.WEIGHTS) else path
    if not folder.is_dir():
        return await open(session, path.name, path.read_bytes())
    files = {file.name: file for file in folder.iterdir() if file.is_file()}
    if peft.CONFIG not in files:
        raise ChalkError(f"{folder} has no {peft.CONFIG}. Choose an adapter's zip, or the folder that peft saved.")
    return await _add(session, open_loose(files, folder.resolve().name))
