"""What the commands that train have in common."""

import contextlib
import json
import secrets
import signal
import sys
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from typer import Option

from chalklm.commands import checkpoint, control, train
from chalklm.commands.activity import interrupt
from chalklm.commands.session import Session
from chalklm.errors import ChalkError

Changes = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a setting, such as batch=8.")]
KeepBest = Annotated[bool, Option("--keep-best", help="Save the weights that had the lowest validation loss.")]


def parse_change(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def check_writable(out: Path) -> None:
    """Not by tempfile, which on Windows tries name after name, for hours, in a folder that refuses them."""
    try:
        (probe := out.parent / f".{secrets.token_hex(8)}.partial").touch()
        probe.unlink()
    except OSError as error:
        raise ChalkError(f"Cannot save in {out.parent} ({error.strerror}). Choose another --out.") from error


@contextlib.asynccontextmanager
async def training(session: Session, out: Path, keep_best: bool) -> AsyncIterator[None]:
    """Reports on the training inside the block, and saves its model, also after a failure or Ctrl+C."""
    try:
        with _reporting(session, (await session.backend()).description), _stopping_on_interrupt(session):
            yield
    finally:
        if session.held and (trainer := session.held.trainer):
            # An unfinished run keeps its latest weights, so that it can go on exactly; the best are saved beside them.
            if keep_best and trainer.history.validation and trainer.step >= trainer.settings.steps:
                print(f"Keeping the weights from step {await control.use_best(session)}", file=sys.stderr)
            await checkpoint.save_file(session, out)
    if not (session.held and session.held.trainer):
        raise ChalkError("Training was stopped before its first step, so nothing was saved.")


@contextlib.contextmanager
def _stopping_on_interrupt(session: Session) -> Iterator[None]:
    before = signal.signal(signal.SIGINT, lambda *_: interrupt(session))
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
