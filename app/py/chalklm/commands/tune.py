"""Fine-tunes the model in hand, on conversations that the user wrote or on the session's text."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from chalklm.checks import check_fields
from chalklm.commands import train
from chalklm.commands.activity import alone, need_rest
from chalklm.commands.conversations import Message, learning_material
from chalklm.commands.model import hold
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.data import Document, build_corpus, encode_conversation
from chalklm.data.unknown import unknown_characters, without_unknown
from chalklm.errors import ChalkError
from chalklm.models import LanguageModel, grow_vocabulary, with_dropout
from chalklm.models.module import count_parameters
from chalklm.records import fields_of
from chalklm.tokenisers import Tokeniser
from chalklm.training import Trainer, TrainSettings, Tuning, prepare_tuning, tuning_settings

NOISE = ("dropout", "layer_drop")  # the model's own options that a fine-tuning may change
SHOWN_CHARACTERS = 60


@dataclass(frozen=True)
class Request:
    tuning: Tuning = field(default_factory=Tuning)
    conversations: list[list[Message]] | None = None  # None is the session's text
    unknown: Literal["refuse", "grow", "drop"] = "refuse"  # what to do about characters that have no token
    changes: dict[str, Any] = field(default_factory=dict)  # to fields of TrainSettings, dropout and layer_drop

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True)
class Preview:
    settings: TrainSettings
    trained: int  # how many numbers would change
    unknown: list[str]  # the first characters that have no token
    unknown_count: int


@command
async def preview(session: Session, request: Request) -> Preview:
    """Nothing is changed."""
    held, tuning = session.need_model(), request.tuning
    model, settings = held.model, _settings(held.model, request)
    if tuning.mode != "lora":
        trained = sum(weight.size for weight in model.matching(settings.trainable or ["*"]).values())
    elif tuning.adapter in model.adapters:
        trained = count_parameters(model.adapters[tuning.adapter])
    else:
        trained = sum(tuning.rank * sum(w.shape) for w in model.matching(tuning.weights).values() if w.ndim == 2)
    unknown = unknown_characters(learning_material(session, request.conversations)[1], held.tokeniser)
    return Preview(settings, trained, unknown[:SHOWN_CHARACTERS], len(unknown))


@command
async def start(session: Session, request: Request, until: int | None = None, samples: bool = True) -> None:
    """Trains a copy, which comes into hand after its first step. The model as it was is kept for comparison."""
    with alone(session):
        base, backend = session.need_model(), await session.backend()
        source, documents = learning_material(session, request.conversations)
        tokeniser, documents = _fit_characters(base.tokeniser, documents, request)
        settings, config = _settings(base.model, request), base.model.config
        window = settings.window_for(config)
        if settings.window and "window" not in request.changes:
            window = _window_for(documents, tokeniser, window)
            settings = replace(settings, window=window)
        corpus = build_corpus(documents, tokeniser, context=window)
        model = with_dropout(base.model, *(request.changes.get(name, getattr(config, name)) for name in NOISE))
        model = await prepare_tuning(await grow_vocabulary(model, tokeniser.size), request.tuning, settings)
        trainer = Trainer(model, corpus, settings, backend, byte_lengths=tokeniser.byte_lengths())
        base.close()
        held = replace(base.without_run(), model=model, tokeniser=tokeniser, trainer=trainer, source=source)
        held.before = replace(base, before=None)
        await train.run(session, held, trainer, until, samples)


@command
async def undo(session: Session) -> None:
    """Brings back the model as it was before the latest fine-tuning."""
    need_rest(session)
    if (before := session.need_model().before) is None:
        raise ChalkError("This model has not been fine-tuned since it was opened, so there is nothing to undo.")
    hold(session, before)


def _settings(model: LanguageModel, request: Request) -> TrainSettings:
    for name in request.changes.keys() - {*fields_of(TrainSettings), *NOISE}:
        raise ChalkError(f"Fine-tuning has no setting called {name!r:.40}.")
    changes = {name: value for name, value in request.changes.items() if name not in NOISE}
    return replace(tuning_settings(model, request.tuning), **changes)


def _fit_characters(known: Tokeniser, documents: list[Document], request: Request) -> tuple[Tokeniser, list[Document]]:
    """The tokeniser is a copy, since a corpus leaves its mark on it."""
    unknown = unknown_characters(documents, known)
    if unknown and request.unknown == "refuse":
        shown = " ".join(repr(character) for character in unknown[:12]) + " …" * (len(unknown) > 12)
        raise ChalkError(
            f"The model has never seen {len(unknown):,} of this text's characters: {shown}. "
            "Have its vocabulary grow, or have them dropped (--unknown grow or --unknown drop)."
        )
    if unknown and request.unknown == "grow":
        return known.grown("".join(unknown)), documents
    return copy.copy(known), without_unknown(documents, known)


def _window_for(documents: list[Document], tokeniser: Tokeniser, most: int) -> int:
    """A few short conversations need no longer a window than the longest of them."""
    conversations = [document for document in documents[:1000] if not isinstance(document, str)]
    if len(conversations) < len(documents):
        return most
    longest = max(len(encode_conversation(turns, tokeniser)[0]) for turns in conversations)
    return min(longest + -longest % 32, most)
