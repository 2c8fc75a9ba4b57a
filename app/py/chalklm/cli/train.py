"""chalklm train"""

import asyncio
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from chalklm.cli._reading import Column, Encoding, Header, Lines, tell_of_data
from chalklm.cli._shared import BackendName, FollowReference, RunCode, open_session
from chalklm.cli._training import Changes, KeepBest, check_writable, parse_change, training
from chalklm.commands import control, data, train
from chalklm.commands.code import read
from chalklm.commands.model import Choices
from chalklm.commands.session import Session
from chalklm.data.dataset import ReadOptions
from chalklm.errors import ChalkError
from chalklm.records import to_json
from chalklm.training import TrainSettings


def run(
    out: Annotated[Path, Option(dir_okay=False, help="Where to save the checkpoint.")],
    files: Annotated[list[Path] | None, Argument(help="The text to learn from.", metavar="FILE...")] = None,
    task: Annotated[str | None, Option(help="In place of files: addition, reversing, sorting or brackets.")] = None,
    preset: Annotated[str | None, Option(help="mini, tiny, small, base or baby.", show_default="small")] = None,
    recipe: Annotated[str | None, Option(help="default, v1 or v2.", show_default="default")] = None,
    steps: Annotated[int | None, Option(min=1, help="The length of the schedule.", show_default="by preset")] = None,
    seed: Annotated[int | None, Option(show_default="0")] = None,
    tokeniser: Annotated[str | None, Option(help="char or bpe.", show_default="char")] = None,
    vocabulary: Annotated[int, Option(help="The size that BPE aims for.")] = Choices.vocabulary,
    changes: Changes = None,
    code: Annotated[Path | None, Option(dir_okay=False, help="Run this model file, with no sandbox.")] = None,
    backend: BackendName = "auto",
    resume: Annotated[str | None, Option(help="Go on with this checkpoint's run, with its settings.")] = None,
    stop_at: Annotated[int | None, Option(min=1, help="End early, keeping the schedule of --steps.")] = None,
    keep_best: KeepBest = False,
    follow_reference: FollowReference = False,
    run_code: RunCode = False,
    column: Column = None,
    encoding: Encoding = None,
    header: Header = None,
    lines: Lines = None,
) -> None:
    """Train a model and save it. Ctrl+C stops early and still saves."""
    if bool(files) == bool(task):
        raise ChalkError("Name the files to learn from, or else a --task.")
    if code and resume:
        raise ChalkError("A resumed run keeps its own code. Leave out --code.")
    source = code.read_text(encoding="utf-8-sig", errors="replace") if code else None
    numbers = {name: value for name, value in (("steps", steps), ("seed", seed)) if value is not None}
    changed = dict(map(parse_change, changes or [])) | numbers | ({"keep_best": True} if keep_best else {})
    choices = Choices(
        preset or Choices.preset, recipe or Choices.recipe, tokeniser or Choices.tokeniser, vocabulary, changed, source
    )
    check_writable(out)

    async def work() -> None:
        session = await open_session(backend, resume, follow_reference, run_code)
        for remark in await read(session, source) if source else []:
            if remark.severity == "warning":
                print(f"Warning: line {remark.line}: {remark.text}", file=sys.stderr)
        options = ReadOptions(encoding, column, header, lines)
        summary = await (data.load_files(session, files, options) if files else data.load_task(session, str(task)))
        tell_of_data(session, summary, None if resume else vocabulary)
        length, until = TrainSettings(changed["steps"]).steps if "steps" in changed else None, stop_at
        if resume and not session.need_model().has_own_run:  # it has no schedule to keep, so count from here
            taken = len(session.need_model().history().losses)
            length, until = (count and count + taken for count in (length, until))
        elif resume:
            _check_unchanged(session, changed)
            if "rate" in changed:
                await control.set_rate(session, changed["rate"])
        async with training(session, out, keep_best):
            if resume:
                await train.resume(session, length, until, samples=False, changes=changed)
            else:
                await train.start(session, choices, stop_at, samples=False)

    asyncio.run(work())


def _check_unchanged(session: Session, changed: dict[str, Any]) -> None:
    held = session.need_model()
    saved = vars(held.model.config) | (vars(held.saved_run.settings) if held.saved_run else changed)
    for name, value in changed.items():
        if name not in ("steps", "rate") and to_json(saved.get(name)) != value:
            raise ChalkError(f"A resumed run keeps its settings, and its {name} is {saved.get(name)}. Leave that out.")
