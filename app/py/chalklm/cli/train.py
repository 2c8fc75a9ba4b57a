"""chalklm train"""

import asyncio
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from chalklm.cli._reading import Assistant, Column, CutLicence, Encoding, Header, Lines, Plain, tell_of_data
from chalklm.cli._shared import BackendName, FollowReference, RunCode, check_apart, open_session
from chalklm.cli._training import (
    Changes,
    KeepBest,
    LoopFile,
    Validation,
    check_writable,
    parse_validation,
    settings_from,
    source_in,
    training,
)
from chalklm.commands import data, train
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
    recipe: Annotated[str | None, Option(help="default, llama, v1 or v2.", show_default="default")] = None,
    steps: Annotated[int | None, Option(min=1, help="The length of the schedule.", show_default="by preset")] = None,
    seed: Annotated[int | None, Option(show_default="0", help="The same seed gives the same run.")] = None,
    tokeniser: Annotated[str | None, Option(help="char or bpe.", show_default="char")] = None,
    vocabulary: Annotated[int, Option(help="The size that BPE aims for.")] = Choices.vocabulary,
    changes: Changes = None,
    code: Annotated[Path | None, Option(dir_okay=False, help="Run this model file, with no sandbox.")] = None,
    loop: LoopFile = None,
    validation: Validation = None,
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
    plain: Plain = False,
    assistant: Assistant = None,
    cut_licence: CutLicence = False,
) -> None:
    """Train a model and save it. Ctrl+C stops early and still saves."""
    if bool(files) == bool(task):
        raise ChalkError("Name the files to learn from, or else a --task.")
    if (code or loop) and resume:
        raise ChalkError("A resumed run keeps its own code. Leave out --code and --loop.")
    if resume and (preset or recipe or tokeniser):
        print("A resumed run keeps its own preset, recipe and tokeniser, so those flags are not used.", file=sys.stderr)
    changed = settings_from(changes, steps=steps, seed=seed, keep_best=keep_best or None)
    choices = Choices(
        preset or Choices.preset, recipe or Choices.recipe, tokeniser or Choices.tokeniser, vocabulary, changed
    )
    check_apart(out, *files or [], code, loop, validation)
    check_writable(out)

    async def work() -> None:
        session = await open_session(backend, resume, follow_reference, run_code)
        edited = replace(
            choices, code=await source_in(session, code, "model"), loop=await source_in(session, loop, "loop")
        )
        options = ReadOptions(encoding, column, header, lines, plain, assistant, cut_licence)
        summary = await (data.load_files(session, files, options) if files else data.load_task(session, str(task)))
        if validation:
            await data.set_validation(session, parse_validation(validation), options)
        tell_of_data(session, summary, None if resume else vocabulary)
        length, until = TrainSettings(changed["steps"]).steps if "steps" in changed else None, stop_at
        if resume and not session.need_run().has_own_text:  # it has no schedule to keep, so count from here
            taken = session.need_run().step
            length, until = (count and count + taken for count in (length, until))
        elif resume:
            _check_unchanged(session, changed)
            if "learning_rate" in changed:
                await train.set_learning_rate(session, changed["learning_rate"])
        async with training(session, out, keep_best):
            if resume:
                await train.resume(session, length, until, samples=False, changes=changed)
            else:
                await train.start(session, edited, stop_at, samples=False)

    asyncio.run(work())


def _check_unchanged(session: Session, changed: dict[str, Any]) -> None:
    saved = vars(session.need_run().model.config) | vars(session.need_run().settings)
    for name, value in changed.items():
        if name not in ("steps", "learning_rate") and to_json(saved.get(name)) != value:
            raise ChalkError(f"A resumed run keeps its settings, and its {name} is {saved.get(name)}. Leave that out.")
