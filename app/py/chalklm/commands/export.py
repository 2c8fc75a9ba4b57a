"""Writes the model in hand for another tool."""

import contextlib
import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from chalklm.commands.held import Held
from chalklm.commands.library import Caution
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.files.foreign.peer_export import peer_architecture, peer_members
from chalklm.files.foreign.transformers import transformers_architecture, transformers_members
from chalklm.files.members import Members
from chalklm.files.saving import replacing
from chalklm.graph import Array
from chalklm.models import GPT

Format = Literal["transformers", "genai"]


@dataclass(frozen=True)
class Way:
    format: Format
    architecture: str | None  # what the other tool calls this model
    obstacle: str | None  # or why it cannot hold it


@command
async def ways(session: Session) -> list[Way]:
    found = []
    for format in get_args(Format):
        try:
            found.append(Way(format, _architecture(session.need_model(), format), None))
        except ChalkError as error:
            found.append(Way(format, None, str(error)))
    return found


@command
async def zipped(session: Session, format: Format, half: bool = False) -> bytes:
    stream = io.BytesIO()
    (await _members(session, format, half)).write_zip(stream)
    return stream.getvalue()


async def export_to(session: Session, path: Path, format: Format, half: bool = False) -> None:
    """For transformers this makes a folder, unless the path ends in .zip."""
    members = await _members(session, format, half)
    if format == "transformers" and path.suffix.lower() != ".zip":
        members.write_folder(path)
    else:
        with replacing(path) as stream:
            members.write_zip(stream)


def _architecture(held: Held, format: Format) -> str:
    if format not in get_args(Format):
        raise ChalkError(f"There is no format called {format!r:.40}. Choose transformers or genai.")
    if type(held.model) is not GPT:
        raise ChalkError("This model runs on edited code, which other tools cannot run. Save it as a checkpoint.")
    if format == "genai":
        return peer_architecture(held.model.config, held.tokeniser)
    return transformers_architecture(held.model.config).name


async def _members(session: Session, format: Format, half: bool) -> Members:
    """The attached adapter is merged into the weights that are written."""
    held = session.need_model()
    _architecture(held, format)
    model, tokeniser = held.model, held.tokeniser
    async with held.trainer.paused() if held.trainer else contextlib.nullcontext():
        weights = await model.adapters.merged_weights()
    if half:
        weights = {name: _halved(name, weights.pop(name)) for name in list(weights)}
    if others := [name for name in model.adapters if name != model.adapters.attached]:
        session.emit(Caution(f"Only the attached adapter is exported. Left out: {', '.join(others)}."))
    if format == "transformers":
        return replace(transformers_members(model.config, tokeniser, weights), metadata={"format": "pt"})
    if tokeniser.kind.endswith("char") and max(tokeniser.byte_lengths()) > 3:
        session.emit(Caution("@genai-fi/nanogpt can write this model's emoji, but reads them as unknown."))
    return peer_members(model.config, tokeniser, weights, held.name)


def _halved(name: str, weight: Array) -> Array:
    if max(weight.max(), -weight.min()) > np.finfo(np.float16).max:
        raise ChalkError(f"The weight {name} holds numbers too large for f16. Export in f32.")
    return weight.astype(np.float16)
