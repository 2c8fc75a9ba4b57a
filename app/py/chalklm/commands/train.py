"""Starts, stops and resumes training, and reports on it."""

import asyncio
import contextlib
import copy
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chalklm.backends import Backend
from chalklm.commands.conversations import WRITTEN, Message, learning_material
from chalklm.commands.data import encoded_for
from chalklm.commands.held import Held
from chalklm.commands.model import Choices, hold, plan
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.commands.tasks import Scorer
from chalklm.commands.work import cancel
from chalklm.data import Document, build_corpus
from chalklm.data.unknown import without_unknown
from chalklm.errors import ChalkError
from chalklm.files.checkpoint import Sample
from chalklm.generation import Sampling
from chalklm.models import make_model
from chalklm.records import Floats, fields_of
from chalklm.tokenisers.specials import BOS
from chalklm.training import DivergedError, Progress, Trainer, TrainSettings, Tuning, tuning_settings
from chalklm.training.rewinding import run_guarded

SAMPLE_TOKENS = 320
SAMPLE_ANSWERS = 4
SAMPLE_SECONDS = 1.5  # a slow device gives shorter samples
SAMPLE_SHARE = 0.08  # of the run's time
MOST_SAMPLES = 64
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


class Activity:
    """The training that is going on, if any."""

    running = False
    stopping = False
    trainer: Trainer | None = None
    unfinished: Held | None = None  # a new run, which can be cancelled,
    previous: Held | None = None  # and the model that would then come back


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
                trainer, held.source = _train_on(held, documents, backend, changes or {}), source
        if trainer.backend is not backend:
            trainer.close()
            trainer.backend = backend
        if trainer.step >= (steps or trainer.settings.steps):
            raise ChalkError(f"This model has already taken {trainer.step:,} steps. Ask for more steps than that.")
        trainer.settings = replace(trainer.settings, steps=steps or trainer.settings.steps)
        await run(session, held, trainer, until, samples)


@command
async def stop(session: Session) -> None:
    interrupt(session)
    if session.state(Activity).running and session.state(Activity).trainer is None:
        await cancel(session)  # the run is still waiting for its tokens


def interrupt(session: Session) -> None:
    """Makes `start` or `resume` return after the steps that the device already has."""
    activity = session.state(Activity)
    activity.stopping = True
    if activity.trainer:
        activity.trainer.stop()


def need_rest(session: Session) -> None:
    if session.state(Activity).running:
        raise ChalkError("A model is training. Stop it first.")


@contextlib.contextmanager
def alone(session: Session) -> Iterator[None]:
    need_rest(session)
    activity = session.state(Activity)
    activity.running, activity.stopping = True, False
    try:
        yield
    finally:
        activity.running, activity.trainer = False, None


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


def _train_on(held: Held, documents: list[Document], backend: Backend, changes: dict[str, Any]) -> Trainer:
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
                seconds = await _sample(session, held, trainer)
                sample_due = time.monotonic() + seconds / SAMPLE_SHARE
    except DivergedError:
        if session.held is held:
            held.samples = [sample for sample in held.samples if sample.step <= trainer.step]
            hold(session, held)  # its curves are shorter now
        raise
    finally:
        if session.held is not held:
            held.close()


async def _sample(session: Session, held: Held, trainer: Trainer) -> float:
    """Writes with the same random draws each time, so that only learning changes the text. Gives its seconds."""
    text, began, step = "", None, trainer.step
    async for piece in (_sample_text if trainer.corpus.train.mask is None else _sample_answers)(held, trainer):
        text, began = text + piece, began or time.monotonic()  # the first piece also pays for compiling
        if session.state(Activity).stopping or time.monotonic() - began > SAMPLE_SECONDS:
            break
    if len(held.samples) >= MOST_SAMPLES:
        del held.samples[1::2]
    held.samples.append(Sample(step, text))
    session.emit(Sampled(held.samples))
    return max(time.monotonic() - began if began else 0, 0.03)


async def _sample_text(held: Held, trainer: Trainer) -> AsyncIterator[str]:
    """One long text, or as many short documents as fit."""
    tokeniser, left = held.tokeniser, SAMPLE_TOKENS
    while left > 0:
        stream, sampling = tokeniser.stream(), Sampling(left, seed=left)
        async for ids in held.generator(trainer.backend).generate(
            tokeniser.encode_prompt(""), sampling, tokeniser.stop_ids()
        ):
            left -= len(ids)
            yield stream.push(ids)
        left -= 8  # a line of its own costs more than its tokens
        yield "\n" * (left > 0)


async def _sample_answers(held: Held, trainer: Trainer) -> AsyncIterator[str]:
    """The first few questions that the run learns from, each with the model's answer."""
    tokeniser, split = held.tokeniser, trainer.corpus.train
    assert split.mask is not None
    opens = (split.tokens[:20_000] == tokeniser.specials[BOS]) & ~split.mask[:20_000]
    for start in np.flatnonzero(opens[: -trainer.window])[:SAMPLE_ANSWERS].tolist():
        prompt = split.tokens[start : start + int(split.mask[start:].argmax())].tolist()
        stream, sampling = tokeniser.stream(), Sampling(SAMPLE_TOKENS // SAMPLE_ANSWERS, seed=start)
        question = f"› {tokeniser.decode(prompt)[-200:]}\n"
        async for ids in held.generator(trainer.backend).generate(prompt, sampling, tokeniser.stop_ids()):
            yield question + stream.push(ids)
            question = ""
        yield question + "\n\n"
