"""Checks the files in the editor."""

import contextlib
import io
from dataclasses import dataclass, replace

from chalklm.commands.data import encoded_for
from chalklm.commands.model import Choices, new_run, plan
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.inspection.review import Remark, on_reading, on_running
from chalklm.models.mistakes import File, Mistake
from chalklm.models.module import count_parameters
from chalklm.models.toolbox import Tool, toolbox

MOST_PRINTED = 20_000  # characters


@dataclass(frozen=True)
class Review:
    remarks: list[Remark]
    parameters: int | None  # None if there is an error
    original_parameters: int
    printed: str


@command
async def tools(session: Session) -> list[Tool]:
    return list(toolbox().values())


@command
async def read(session: Session, source: str, file: File = "model") -> list[Remark]:
    return on_reading(source, file)


@command
async def review(session: Session, choices: Choices) -> Review:
    """Runs the edited files as far as a first step, which is traced and not taken."""
    planned, remarks = await plan(session, replace(choices, code=None)), []
    sources: dict[File, str | None] = {"model": choices.code, "loop": choices.loop}
    for file, source in sources.items():
        remarks += [] if source is None else on_reading(source, file)
    parameters, printed = None, io.StringIO()
    if not any(remark.severity == "error" for remark in remarks):
        try:
            encoded = await encoded_for(session, *choices.tokens)
            corpus = encoded.corpus(planned.settings.window_for(planned.config))
            with contextlib.redirect_stdout(printed):
                run = await new_run(session, choices, corpus)
                remarks += await on_running(run)
            parameters = count_parameters(run.model)
        except Mistake as mistake:
            remarks.insert(0, Remark.of(mistake))
    return Review(remarks, parameters, planned.parameters, printed.getvalue()[:MOST_PRINTED])


@command
async def ping(session: Session) -> None:
    """Shows that Python is not stuck."""
