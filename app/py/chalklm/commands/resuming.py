"""Makes the trainer for a model that came from a file."""

import contextlib
import copy
from dataclasses import replace
from typing import Any

from chalklm.backends import Backend
from chalklm.commands.held import Held
from chalklm.data import Document, build_corpus
from chalklm.data.unknown import without_unknown
from chalklm.errors import ChalkError
from chalklm.records import fields_of
from chalklm.training import Trainer, TrainSettings, Tuning, tuning_settings


def take_up(held: Held, documents: list[Document], backend: Backend) -> Trainer:
    """The trainer for a run that came from a checkpoint."""
    saved = held.saved_run
    assert saved is not None
    for version in (documents, None):  # a fine-tuning may have dropped the characters that it had no token for
        with contextlib.suppress(ChalkError):
            text = version or without_unknown(documents, held.tokeniser)
            corpus = build_corpus(text, copy.copy(held.tokeniser), context=saved.settings.window_for(held.model.config))
            if corpus.fingerprint == saved.source.fingerprint:
                break
    else:
        raise ChalkError(f"This run was on another text, {saved.source.name!r:.60}. Choose that text to go on.")
    trainer = Trainer(held.model, corpus, saved.settings, backend, byte_lengths=held.tokeniser.byte_lengths())
    trainer.load_state(saved.state)
    held.trainer, held.saved_run = trainer, None
    return trainer


def first_run(held: Held, documents: list[Document], backend: Backend, changes: dict[str, Any]) -> Trainer:
    """The trainer for a model with no run of its own. An attached adapter learns alone."""
    for name in changes.keys() - fields_of(TrainSettings).keys():
        raise ChalkError(f"A model that is already made has no training setting called {name!r:.40}. Leave that out.")
    model, saved = held.model, held.saved_run
    settings = saved.settings if saved else tuning_settings(model, Tuning("lora" if model.adapters.active else "full"))
    settings = replace(settings, **changes)
    corpus = build_corpus(documents, held.tokeniser, context=settings.window_for(model.config))
    trainer = Trainer(model, corpus, settings, backend, byte_lengths=held.tokeniser.byte_lengths())
    if saved:
        trainer.load_state(saved.state)
    held.trainer, held.saved_run = trainer, None
    return trainer
