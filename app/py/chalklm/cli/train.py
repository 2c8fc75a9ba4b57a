"""chalklm train"""

import asyncio
import contextlib
import json
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from typer import Argument, Option

from chalklm.cli._shared import BackendName, open_session
from chalklm.commands import checkpoint, data, train
from chalklm.commands.model import Choices
from chalklm.commands.session import Session
from chalklm.errors import ChalkError


def run(
    files: Annotated[list[Path], Argument(help="The text to learn from.", metavar="FILE...")],
    out: Annotated[Path, Option(dir_okay=False, help="Where to save the checkpoint.")],
    preset: Annotated[str | None, Option(help="tiny, small, base or baby.", show_default="small")] = None,
    recipe: Annotated[str | None, Option(help="default, v1 or v2.", show_default="default")] = None,
    steps: Annotated[int | None, Option(min=1, help="The length of the schedule.", show_default="by preset")] = None,
    seed: Annotated[int | None, Option(show_default="0")] = None,
    tokeniser: Annotated[str | None, Option(help="char or bpe.", show_default="char")] = None,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a setting, such as layers=2.")
    ] = None,
    backend: BackendName = "auto",
    resume: Annotated[Path | None, Option(help="Go on with this checkpoint's run, with its settings.")] = None,
    stop_at: Annotated[int | None, Option(min=1, help="End early, keeping the schedule of --steps.")] = None,
) -> None:
    """Train a model and save it. Ctrl+C stops early and still saves."""
    numbers = {name: value for name, value in (("steps", steps), ("seed", seed)) if value is not None}
    changed = dict(map(_change, changes or [])) | numbers
    choices = Choices(
        preset or Choices.preset, recipe or Choices.recipe, tokeniser or Choices.tokeniser, changes=changed
    )
    try:
        tempfile.TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise ChalkError(f"Cannot save in {out.parent} ({error.strerror}). Choose another --out.") from error

    async def work() -> None:
        session = await open_session(backend, resume)
        await data.load_files(session, files)
        if resume:
            _check_unchanged(session, changed)
        try:
            with _reporting(session, (await session.backend()).description), _stopping_on_interrupt(session):
                if resume:
                    await train.resume(session, changed.get("steps"), stop_at, samples=False)
                else:
                    await train.start(session, choices, stop_at, samples=False)
        finally:
            if session.held and session.held.trainer:  # also after a failure, which leaves the last good weights
                await checkpoint.save_file(session, out)

    asyncio.run(work())


def _change(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _check_unchanged(session: Session, changed: dict[str, Any]) -> None:
    held = session.need_model()
    saved = vars(held.model.config) | (vars(held.saved_run.settings) if held.saved_run else changed)
    for name, value in changed.items():
        if name != "steps" and saved.get(name) != value:
            raise ChalkError(f"A resumed run keeps its settings, and its {name} is {saved.get(name)}. Leave that out.")


@contextlib.contextmanager
def _stopping_on_interrupt(session: Session) -> Iterator[None]:
    before = signal.signal(signal.SIGINT, lambda *_: train.interrupt(session))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextlib.contextmanager
def _reporting(session: Session, device: str) -> Iterator[None]:
    """A bar in a terminal, and a line for each validation. Nothing is shown until a step has been taken."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)

    def listen(event: object) -> None:
        if not isinstance(event, train.Report):
            return
        if not bar.tasks:
            console.print(f"Training on {device}")
            bar.add_task("")
            bar.start()
        now = event.progress
        bar.update(bar.task_ids[0], description=f"loss {now.loss:.3f}", completed=now.step, total=event.steps)
        for step, loss in event.validation:
            console.print(f"step {step:>6}  loss {now.loss:.4f}  validation {loss:.4f}  {now.seconds:.1f} s")

    session.listeners.append(listen)
    try:
        yield
    finally:
        if bar.live.is_started:
            bar.stop()
