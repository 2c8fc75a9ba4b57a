"""The named adapters of the model in hand."""

import io
from dataclasses import replace
from pathlib import Path

from chalklm.commands.activity import need_rest
from chalklm.commands.held import Held
from chalklm.commands.model import hold
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.files.adapters import SavedAdapter, read_adapter, write_adapter
from chalklm.files.saving import replacing
from chalklm.models import copy_model
from chalklm.models.adapters import LONGEST_NAME
from chalklm.training import Tuning


def _resting(session: Session) -> Held:
    need_rest(session)
    return session.need_model()


@command
async def create(session: Session, tuning: Tuning) -> None:
    """It changes nothing until it has been trained."""
    held = _resting(session)
    held.model.adapters.create(tuning.adapter, tuning.rank, tuning.alpha, tuning.weights)
    hold(session, held)


@command
async def rename(session: Session, name: str, new_name: str) -> None:
    held = _resting(session)
    held.model.adapters.rename(name, new_name)
    if held.saved_run and held.saved_run.state.record.get("adapter") == name:
        held.saved_run.state.record["adapter"] = new_name
    hold(session, held)


@command
async def delete(session: Session, name: str) -> None:
    """A run that was training it goes too."""
    held = _resting(session)
    trained = held.trained_adapter() is held.model.adapters.find(name)
    held.model.adapters.delete(name)
    hold(session, held.without_run() if trained else held)


@command
async def attach(session: Session, name: str | None) -> None:
    """None detaches."""
    held = _resting(session)
    if name is None:
        held.model.adapters.detach()
    else:
        held.model.adapters.attach(name)
    hold(session, held)


@command
async def merge(session: Session, name: str) -> None:
    """Into a copy, since the model from before fine-tuning shares these weights."""
    held = _resting(session)
    model = await copy_model(held.model, held.model.matching(list(held.model.adapters.find(name).pairs)).values())
    await model.adapters.merge(name)
    hold(session, replace(held.without_run(), model=model))


@command
async def save(session: Session, name: str) -> bytes:
    stream = io.BytesIO()
    write_adapter(stream, await SavedAdapter.of(_resting(session).model, name))
    return stream.getvalue()


@command
async def open(session: Session, name: str, content: bytes) -> str:
    """Adds the adapter in a file and attaches it. Gives its name, with a number after it if that was taken."""
    held = _resting(session)
    saved, adapters = read_adapter(io.BytesIO(content), name, held.model), held.model.adapters
    numbered = (f"{saved.entry.name[: LONGEST_NAME - 3]} {n}" for n in range(2, 100))
    free = next(option for option in (saved.entry.name, *numbered) if option not in adapters)
    saved.add_to(held.model, free)
    await attach(session, free)
    return free


async def save_file(session: Session, name: str, path: Path) -> None:
    content = await save(session, name)
    with replacing(path) as stream:
        stream.write(content)


async def open_file(session: Session, path: Path) -> str:
    return await open(session, path.name, path.read_bytes())
