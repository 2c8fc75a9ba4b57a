"""What the page needs to keep a model and its run, and to bring them back."""

import io
import zipfile
from dataclasses import dataclass, replace

from chalklm.commands import data, library
from chalklm.commands.conversations import Message, is_on_written, learning_material
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.data.dataset import ReadOptions
from chalklm.files.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from chalklm.files.manifest import MANIFEST
from chalklm.inspection.record import RunRecord, record_of

MOST_PARAMETERS = 20_000_000  # a larger model takes too long and too much memory to copy every few seconds


@dataclass(frozen=True)
class Snapshot:
    id: str
    step: int
    content: bytes | None  # a checkpoint; None if the model is too large
    checksum: str  # of all but its name, so it changes whenever the model or its run does
    base: str = ""  # if it holds only its changes to the files that it was opened from, a name for those


@command
async def snapshot(session: Session, name: str) -> Snapshot:
    """Of the model in hand, which is called `name` from now on."""
    run = session.need_run()
    run.name, step = name, run.step
    base, sizes = None, {name: weight.size for name, weight in run.model.parameters().items()}
    if sum(sizes.values()) > MOST_PARAMETERS:
        base, unchanged = session.state(library.Bases).of(run.model)
        if sum(size for name, size in sizes.items() if name not in unchanged) > MOST_PARAMETERS:
            return Snapshot(run.id, step, None, "")
    write_checkpoint(stream := io.BytesIO(), await Checkpoint.of(run, base), base)
    members, based = zipfile.ZipFile(stream).infolist(), base.name if base else ""
    checksum = "".join(f"{each.CRC:08x}" for each in members if each.filename != MANIFEST)
    return Snapshot(run.id, step, stream.getvalue(), based + checksum, based)


@command
async def renamed(session: Session, content: bytes, name: str) -> bytes:
    """The same checkpoint under another name. Its code is not run."""
    stream = io.BytesIO()
    write_checkpoint(stream, replace(read_checkpoint(io.BytesIO(content), name), name=name))
    return stream.getvalue()


@command
async def give_text(
    session: Session,
    text: list[data.File] | str | None = None,
    options: ReadOptions | None = None,
    conversations: list[list[Message]] | None = None,
) -> None:
    """Hands a restored run the text that it was on: files, a task, or else the session's, which stays as it is."""
    run = session.need_run()
    reader = session if text is None else Session(session.host)
    if isinstance(text, str):
        await data.load_task(reader, text)
    elif text:
        await data.load(reader, text, options)
    if run.has_own_text and run.corpus is None:
        written = conversations if is_on_written(run) else None
        run.give_text(learning_material(reader, written, run.loop.method))


@command
async def put_down(session: Session) -> None:
    """Leaves no model in hand."""
    session.need_rest()
    session.need_run().close()
    session.run = None


@command
async def record(session: Session) -> RunRecord:
    return record_of(session.need_run())
