"""Finds the mistakes in an edited model file."""

import contextlib
import io
from dataclasses import dataclass, replace
from typing import Literal

from chalklm.commands.model import Choices, plan
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.graph import Variable, tracing
from chalklm.graph.graph import ancestry
from chalklm.models import LanguageModel, make_model, randomness
from chalklm.models.code import at_its_line, parse
from chalklm.models.mistakes import Mistake
from chalklm.models.module import count_parameters
from chalklm.models.toolbox import Tool, toolbox
from chalklm.ops import State, feed
from chalklm.training import TrainSettings
from chalklm.training.step import Layout, Step
from chalklm.training.trainable import make_optimiser

MOST_PRINTED = 20_000  # characters
PEEKS = (
    "This model can see later tokens, so it will copy the answers and write nonsense. "
    "Check the direction of the mask, and that the axes are back in their order before a reshape."
)


@dataclass(frozen=True)
class Remark:
    severity: Literal["error", "warning"]
    text: str
    line: int | None
    related: list[int]  # the other lines that were running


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
async def read(session: Session, source: str) -> list[Remark]:
    """What can be seen without running anything."""
    try:
        lines = randomness.random_lines(parse(source))
    except Mistake as mistake:
        return [_remark(mistake)]
    return [Remark("warning", randomness.WARNING, line, []) for line in lines]


@command
async def review(session: Session, choices: Choices, source: str) -> Review:
    """Runs the file, and traces a whole training step with it. Only a cut-down model is ever computed."""
    planned, remarks = await plan(session, replace(choices, code=None)), await read(session, source)
    parameters, printed = None, io.StringIO()
    if not any(remark.severity == "error" for remark in remarks):
        try:
            with at_its_line(source), contextlib.redirect_stdout(printed):
                model = make_model(planned.config, source)
                _trace_step(model, planned.settings)
            with contextlib.redirect_stdout(io.StringIO()):
                remarks += _stray_weights(model) + await _peeking(model, source)
            parameters = count_parameters(model)
        except Mistake as mistake:
            remarks.insert(0, _remark(mistake))
    return Review(remarks, parameters, planned.parameters, printed.getvalue()[:MOST_PRINTED])


@command
async def ping(session: Session) -> None:
    """Shows that Python is not stuck."""


def _remark(mistake: Mistake) -> Remark:
    return Remark("error", mistake.text, mistake.line, mistake.related)


def _trace_step(model: LanguageModel, settings: TrainSettings) -> None:
    optimiser, window = make_optimiser(model, settings), settings.window_for(model.config)
    step = Step(model, optimiser, State(()), settings.batch, False, settings.clip, settings.label_smoothing, window)
    step.graphs(Layout(half=False, recompute=False, parts=1))


async def _peeking(model: LanguageModel, source: str) -> list[Remark]:
    from chalklm.inspection.peeking import looks_ahead

    with contextlib.suppress(ChalkError):  # the file may work at its own size alone
        if await looks_ahead(model.config, source):
            return [Remark("warning", PEEKS, None, [])]
    return []


def _stray_weights(model: LanguageModel) -> list[Remark]:
    """Traces the model as generation will, and compares the weights that it uses with those that it owns."""
    with tracing(fresh=True):
        nodes = ancestry([model.logits(feed("ids", (1, model.config.context))).node])
    used, owned = {node for node in nodes if isinstance(node, Variable)}, model.parameters()
    texts = []
    if strays := used - {weight.node for weight in owned.values()}:
        texts.append(
            f"A parameter of shape {min(node.shape for node in strays)} belongs to no module, so it stays at zero. "
            "Make it in __init__, and keep it in an attribute or a list."
        )
    if idle := [name for name, weight in owned.items() if weight.node not in used]:
        texts.append(f"These weights are counted but never used: {', '.join(idle[:3])}{' …' * (len(idle) > 3)}")
    return [Remark("warning", text, None, []) for text in texts]
