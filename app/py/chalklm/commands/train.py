"""Starts, stops and resumes training, and reports on it."""

import asyncio
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chalklm.commands.activity import Activity, alone, interrupt
from chalklm.commands.conversations import WRITTEN, Message, learning_material
from chalklm.commands.data import encoded_for
from chalklm.commands.held import Held
from chalklm.commands.model import Choices, hold, plan
from chalklm.commands.registry import command, event
from chalklm.commands.resuming import first_run, take_up
from chalklm.commands.samples import add_sample
from chalklm.commands.session import Session
from chalklm.commands.tasks import Scorer
from chalklm.commands.work import cancel
from chalklm.errors import ChalkError
from chalklm.files.checkpoint import Sample
from chalklm.models import make_model
from chalklm.records import Floats
from chalklm.training import DivergedError, Progress, Trainer
from chalklm.training.rewinding import run_guarded

SAMPLE_SHARE = 0.08  # of the run's time
# After each report. A worker that never goes idle, as on NumPy, leaves the page's requests waiting for seconds.
BREATH_SECONDS = 0.003


@event
@dataclass(frozen=True)
class Report:
    progress: Progress
    steps: int  # in the whole schedule
    losses: Floats  # of each step since the last report
    validation: list[tuple[int, float]]  # since the last report
    peak_rate: float
    cancellable: bool


@event
@dataclass(frozen=True)
class Sampled:
    samples: list[Sample]  # the run's, thinned as it grows; the last is new


@command
async def start(session: Session, choices: Choices, until: int | None = None, samples: bool = True) -> None:
    """Trains a new model. The one in hand stays until the new one has taken a step."""
    with alone(session):
        planned = await plan(session, choices)
        encoded = await encoded_for(session, choices.tokeniser, choices.vocabulary)
        tokeniser, corpus = encoded.tokeniser, encoded.corpus(planned.settings.window_for(planned.config))
        model = make_model(planned.config, choices.code)
        trainer = Trainer(
            model, corpus, planned.settings, await session.backend(), byte_lengths=tokeniser.byte_lengths()
        )
        if session.held:
            session.held.close()
        await trainer.prepare()  # refuses a model that is too large before its weights are made
        model.initialise(planned.settings.seed)
        held = Held(model, tokeniser, session.dataset_name, trainer, session.dataset_name)
        await run(session, held, trainer, until, samples)


@command
async def resume(
    session: Session,
    steps: int | None = None,
    until: int | None = None,
    samples: bool = True,
    conversations: list[list[Message]] | None = None,
    changes: dict[str, Any] | None = None,
) -> None:
    """Goes on training the model in hand. `steps` changes the length of its schedule.

    A run from a file needs its text again: the `conversations` if it was on written ones, or else the session's.
    A model with no run of its own learns from any text, and takes `changes` to its settings.
    """
    with alone(session):
        held, backend = session.need_model(), await session.backend()
        if (held.trainer or held.saved_run) and held.model.adapters.active is not held.trained_adapter():
            held.model.adapters.active = held.trained_adapter()
            hold(session, held)
        if (trainer := held.trainer) is None:
            source, documents = learning_material(session, conversations if held.source == WRITTEN else None)
            if held.has_own_run:
                trainer = take_up(held, documents, backend)
            else:
                held.before = None  # it may share the weights that are about to change
                trainer, held.source = first_run(held, documents, backend, changes or {}), source
        if trainer.backend is not backend:
            trainer.close()
            trainer.backend = backend
        settings = trainer.settings if steps is None else replace(trainer.settings, steps=steps)
        if trainer.step >= settings.steps:
            raise ChalkError(f"This model has already taken {trainer.step:,} steps. Ask for more steps than that.")
        trainer.settings = settings
        await run(session, held, trainer, until, samples)


@command
async def stop(session: Session) -> None:
    interrupt(session)
    if session.state(Activity).running and session.state(Activity).trainer is None:
        await cancel(session)  # the run is still waiting for its tokens


async def run(session: Session, held: Held, trainer: Trainer, until: int | None, samples: bool) -> None:
    activity, history = session.state(Activity), trainer.history
    activity.trainer, end = trainer, min(until or trainer.settings.steps, trainer.settings.steps)
    told_steps, told_scores, sample_due = len(history.losses), len(history.validation), 0.0
    if activity.stopping:
        return
    try:
        scorer = Scorer(session, held, trainer)
        async for progress in run_guarded(trainer, end, lambda: activity.stopping):
            if session.held is not held:
                activity.unfinished, activity.previous = held, session.held
                hold(session, held)
            if progress.step >= trainer.settings.steps or activity.unfinished is not held:
                activity.unfinished = activity.previous = None
            losses = np.array(history.losses[told_steps : progress.step], np.float32)
            settings, scores = trainer.settings, history.validation[told_scores:]
            session.emit(Report(progress, settings.steps, losses, scores, settings.rate, activity.unfinished is held))
            told_steps, told_scores = progress.step, len(history.validation)
            await asyncio.sleep(BREATH_SECONDS)
            await scorer.score_if_due(progress.step == end, lambda: activity.stopping)
            if samples and not activity.stopping and (time.monotonic() >= sample_due or progress.step == end):
                seconds = await add_sample(held, trainer, lambda: activity.stopping)
                session.emit(Sampled(held.samples))
                sample_due = time.monotonic() + seconds / SAMPLE_SHARE
    except DivergedError:
        if session.held is held:
            held.samples = [sample for sample in held.samples if sample.step <= trainer.step]
            hold(session, held)  # its curves are shorter now
        raise
    finally:
        if session.held is not held:
            held.close()
