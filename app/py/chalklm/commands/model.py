"""Plans a model from the user's choices, and describes the one in hand."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chalklm.commands.data import tokeniser_for
from chalklm.commands.held import Held
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.files.checkpoint import Sample
from chalklm.models import GPTConfig, make_model, source_of
from chalklm.models.module import count_parameters
from chalklm.records import Floats
from chalklm.training import TrainSettings, plan_run


@dataclass(frozen=True)
class Choices:
    preset: str = "small"
    recipe: str = "default"
    tokeniser: str = "char"
    vocabulary: int = 2000  # the size that BPE aims for
    changes: dict[str, Any] = field(default_factory=dict)  # to fields of GPTConfig and TrainSettings
    code: str | None = None  # an edited model file, which will be run


@dataclass(frozen=True)
class Plan:
    config: GPTConfig
    settings: TrainSettings
    parameters: int


@dataclass(frozen=True)
class AdapterInfo:
    name: str
    rank: int
    parameters: int
    attached: bool


@event
@dataclass(frozen=True)
class ModelInfo:
    """Sent whenever another model comes into hand."""

    name: str
    config: GPTConfig
    parameters: int
    tokeniser: str
    source: str
    settings: TrainSettings | None
    losses: Floats  # one a step
    validation: list[tuple[int, float]]
    samples: list[Sample]
    chats: bool  # whether it has learnt from conversations
    tuned: bool  # whether its fine-tuning can be undone
    adapters: list[AdapterInfo]
    code: str | None  # its model file, if that was edited


@command
async def plan(session: Session, choices: Choices) -> Plan:
    """What these choices would train on the session's text. Nothing is allocated."""
    tokeniser = await tokeniser_for(session, choices.tokeniser, choices.vocabulary)
    characters = session.need_dataset().characters
    config, settings = plan_run(choices.preset, choices.recipe, tokeniser.size, choices.changes, characters)
    return Plan(config, settings, count_parameters(make_model(config, choices.code)))


@command
async def describe(session: Session) -> ModelInfo:
    return _describe(session.need_model())


def hold(session: Session, held: Held) -> None:
    """Puts a model in hand, in place of the one that was there."""
    if session.held and session.held is not held:
        session.held.close()
    session.held = held
    session.emit(_describe(held))


def _describe(held: Held) -> ModelInfo:
    history, run = held.history(), held.trainer or held.saved_run
    return ModelInfo(
        name=held.name,
        config=held.model.config,
        parameters=count_parameters(held.model),
        tokeniser=held.tokeniser.kind,
        source=held.source,
        settings=run.settings if run else None,
        losses=np.array(history.losses, np.float32),
        validation=list(history.validation),
        samples=list(held.samples),
        chats=held.tokeniser.framing == "conversations",
        tuned=held.before is not None,
        adapters=[
            AdapterInfo(name, adapter.rank, count_parameters(adapter), adapter is held.model.adapters.active)
            for name, adapter in held.model.adapters.items()
        ],
        code=source_of(held.model),
    )
