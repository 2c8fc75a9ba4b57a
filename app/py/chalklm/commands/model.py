"""Plans a model from the user's choices, and describes the one in hand."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from chalklm.aliases import current_names
from chalklm.commands.data import encoded_for, tokeniser_for
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.data import Corpus
from chalklm.models import GPTConfig, make_model, source_of
from chalklm.models.module import count_parameters
from chalklm.records import Floats, known_fields, to_json
from chalklm.training import TrainSettings
from chalklm.training.fitting import blank_corpus
from chalklm.training.history import Curve, Sample
from chalklm.training.loop import Loop, Method
from chalklm.training.presets import plan_run, tokeniser_kind
from chalklm.training.run import Run
from chalklm.training.state import Source
from chalklm.training.step import Layout

SHORT_TEXT = 100  # characters for each token of the context; a longer text is sure to fill it


@dataclass(frozen=True)
class Choices:
    preset: str = "small"
    recipe: str = "default"
    tokeniser: str = "char"
    vocabulary: int = 2000  # the size that BPE aims for
    changes: dict[str, Any] = field(default_factory=dict)  # to fields of GPTConfig and TrainSettings
    code: str | None = None  # an edited model file, which will be run
    loop: str | None = None  # an edited train.py, likewise

    @property
    def tokens(self) -> tuple[str, int]:
        """The kind of tokeniser, and its size."""
        return tokeniser_kind(self.recipe, self.tokeniser), self.vocabulary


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


@dataclass(frozen=True)
class TuningInfo:
    method: Method
    loop: str | None  # the method's file, if that was edited
    reward: str | None


@event
@dataclass(frozen=True)
class ModelInfo:
    """Sent whenever another model comes into hand."""

    id: str
    parent: str | None  # the id of the run that it was fine-tuned from
    origin: Choices | None  # that it was started with, less its code
    name: str
    config: GPTConfig
    parameters: int
    tokeniser: str
    source: str
    text: Source | None
    loss: float | None
    blown_up: bool
    settings: TrainSettings | None
    losses: Floats  # one a step
    validation: Curve
    figures: dict[str, Curve]  # the loop's own
    samples: list[Sample]
    chats: bool  # whether it has learnt from conversations
    follows_up: bool  # whether it is shown a chat's earlier questions too
    private: bool  # whether it has learnt from other people's messages
    tuned: bool  # whether its fine-tuning can be undone
    adapters: list[AdapterInfo]
    code: str | None  # its model file, if that was edited
    loop: str | None  # and its train.py
    tuning: TuningInfo | None  # if its run goes by one of fine-tuning's own loop files


@dataclass(frozen=True)
class Estimate:
    layout: Layout | None  # None if the loop's step is not under jit
    memory: int  # bytes
    limit: int  # bytes that the device offers


@command
async def plan(session: Session, choices: Choices) -> Plan:
    """What these choices would train on the session's text. A context that was not chosen is fitted to a short text."""
    tokeniser = await tokeniser_for(session, *choices.tokens)
    characters = session.need_dataset().characters
    config, settings = plan_run(choices.preset, choices.recipe, tokeniser.size, choices.changes, characters)
    if "context" not in choices.changes and characters < SHORT_TEXT * config.context:
        encoded = await encoded_for(session, *choices.tokens)
        if encoded.mask is None and encoded.cut <= settings.window_for(config):
            config = replace(config, context=max(encoded.cut // 2, 1))
    return Plan(config, settings, count_parameters(make_model(config, choices.code)))


async def new_run(session: Session, choices: Choices, corpus: Corpus | None = None) -> Run:
    """It has no weights yet. With no corpus, it is only fit to be traced."""
    planned, text = await plan(session, choices), session.need_text()
    tokeniser = await tokeniser_for(session, *choices.tokens)
    origin = to_json(replace(choices, code=None, loop=None, changes=current_names(choices.changes)))
    model, backend = make_model(planned.config, choices.code), await session.backend()
    run = Run(model, tokeniser, text.name, origin=origin, loop=Loop(choices.loop), backend=backend)
    masked = any(not isinstance(document, str) for document in text.documents)
    return run.begin(
        text, corpus or blank_corpus(planned.settings.window_for(planned.config), masked), planned.settings
    )


@command
async def estimate(session: Session, choices: Choices) -> Estimate:
    """How a new run would be fitted to the device. Nothing is allocated."""
    run = await new_run(session, choices)
    fit = run.estimate()
    return Estimate(fit.layout if fit else None, fit.memory if fit else 0, run.backend.memory_limit)


@command
async def describe(session: Session) -> ModelInfo:
    return _describe(session.need_run())


def hold(session: Session, run: Run) -> None:
    """Puts a run in hand, in place of the one that was there."""
    if session.run and session.run is not run:
        session.run.close()
    session.run = run
    session.emit(_describe(run))


def _describe(run: Run) -> ModelInfo:
    history, model, loop = run.history, run.model, run.loop
    return ModelInfo(
        id=run.id,
        parent=run.parent,
        origin=known_fields(Choices, run.origin, "the origin") if run.origin else None,
        name=run.name,
        config=model.config,
        parameters=count_parameters(model),
        tokeniser=run.tokeniser.kind,
        source=run.source.name if run.source else "",
        text=run.source,
        loss=history.loss,
        blown_up=run.blown_up,
        settings=run.settings if run.source else None,
        losses=np.array(history.losses, np.float32),
        validation=list(history.validation),
        figures=history.figures,
        samples=list(run.samples),
        chats=run.tokeniser.framing == "conversations",
        follows_up=run.tokeniser.follows_up,
        private=run.private,
        tuned=run.before is not None,
        adapters=[
            AdapterInfo(name, adapter.rank, count_parameters(adapter), adapter is model.adapters.active)
            for name, adapter in model.adapters.items()
        ],
        code=source_of(model),
        loop=None if loop.method else loop.source,
        tuning=TuningInfo(loop.method, loop.source, loop.reward.source if loop.reward else None)
        if loop.method
        else None,
    )
