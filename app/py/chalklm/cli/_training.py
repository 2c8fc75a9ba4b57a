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

from chalklm.aliases import current_names
from chalklm.commands import code, library, train
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.models.mistakes import File
from chalklm.scripting.arguments import SETTINGS, refuse_unknown

Changes = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a setting, such as batch=8.")]
KeepBest = Annotated[bool, Option("--keep-best", help="Save the weights that had the lowest validation loss.")]
LoopFile = Annotated[Path | None, Option("--loop", dir_okay=False, help="Train with this loop file, with no sandbox.")]
Validation = Annotated[
    str | None,
    Option(
        "--validation",
        metavar="FILE|SHARE",
        help="A file to validate on, or the share to hold out.",
        show_default="0.1",
    ),
]


async def source_in(session: Session, path: Path | None, file: File) -> str | None:
    source = path.read_text(encoding="utf-8-sig", errors="replace") if path else None
    for remark in await code.read(session, source, file) if source else []:
        if remark.severity == "warning":
            print(f"Warning: {path}, line {remark.line}: {remark.text}", file=sys.stderr)
    return source


def parse_validation(text: str) -> float | Path:
    try:
        return float(text)
    except ValueError:
        return Path(text)


def settings_from(changes: list[str] | None, **flags: object) -> dict[str, Any]:
    """Those of --set, and then those of the flags that were given."""
    found = current_names(dict(map(_parse_change, changes or [])))
    refuse_unknown(found, SETTINGS)
    return found | {name: value for name, value in flags.items() if value is not None}


def _parse_change(text: str) -> tuple[str, Any]:
    name, sign, value = text.partition("=")
    if not sign:
        raise ChalkError(f"--set {name} has no value. Write it with no spaces, as in --set batch=8.")
    try:
        return name, json.loads(value.lower() if value in ("True", "False") else value)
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
        if (run := session.run) and run.corpus:
            # An unfinished run keeps its latest weights, so that it can go on exactly; the best are saved beside them.
            if keep_best and run.history.validation and run.step >= run.settings.steps:
                print(f"Keeping the weights from step {await train.use_best(session)}", file=sys.stderr)
            await library.save_file(session, out)
    if not (session.run and session.run.corpus):
        raise ChalkError("Training was stopped before its first step, so nothing was saved.")


@contextlib.contextmanager
def _stopping_on_interrupt(session: Session) -> Iterator[None]:
    before = signal.signal(signal.SIGINT, lambda *_: session.interrupt())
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
        run = session.need_run()
        history, every = run.history, max(event.steps // 20, 1)
        lines = [(step, {"validation": loss}) for step, loss in event.validation]
        if not run.loop.predicts:  # it has no validation
            taken = range(now.step - len(event.losses) + 1, now.step + 1)
            lines = [(step, {}) for step in taken if step == 1 or step % every == 0]
        for step, validation in lines:
            figures = {"loss": history.loss_at(step) or 0.0} | validation
            figures |= {name: value for name, curve in history.figures.items() for at, value in curve if at <= step}
            shown = "  ".join(f"{name} {value:.4f}" for name, value in figures.items())
            console.print(f"step {step:>6}  {shown}  {now.seconds:.1f} s")

    session.listeners.append(listen)
    try:
        yield
    finally:
        if bar.live.is_started:
            bar.stop()
