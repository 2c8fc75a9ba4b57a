"""Starts, continues, fine-tunes and steers the run in hand, and reports on it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chalklm.commands.ahead import run_to_start
from chalklm.commands.conversations import Message, is_on_written, learning_material
from chalklm.commands.model import Choices, hold
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.commands.watching import Watcher
from chalklm.commands.work import cancel as cancel_work
from chalklm.errors import ChalkError
from chalklm.inspection import statistics as inspection
from chalklm.inspection.tuning import Preview, preview_of
from chalklm.records import Floats
from chalklm.training.driver import DivergedError
from chalklm.training.history import Curve, Progress
from chalklm.training.run import Run
from chalklm.training.tuning import Request

# After each report. A worker that never goes idle, as on NumPy, leaves the page's requests waiting for seconds.
BREATH_SECONDS = 0.003
Conversations = list[list[Message]] | None  # None is the session's text


@event
@dataclass(frozen=True)
class Report:
    id: str  # the run's
    progress: Progress
    steps: int  # in the whole schedule
    losses: Floats  # of each step since the last report,
    validation: Curve  # and likewise
    figures: dict[str, Curve]
    peak_rate: float
    cancellable: bool
    blown_up: bool


class _Unfinished:
    run: Run | None = None  # a new run, which can be cancelled,
    previous: Run | None = None  # and the one that would then come back


@command
async def start(session: Session, choices: Choices, until: int | None = None, samples: bool = True) -> None:
    """Trains a new model."""
    with session.alone():
        await _train(session, await run_to_start(session, choices, until), until, samples)


@command
async def resume(
    session: Session,
    steps: int | None = None,
    until: int | None = None,
    samples: bool = True,
    conversations: Conversations = None,
    changes: dict[str, Any] | None = None,
) -> None:
    """Goes on training the run in hand. `steps` changes the length of its schedule.

    One from a file needs its text again: the `conversations` if it was on written ones, or else the session's.
    One with no text of its own learns from any, and takes `changes` to its settings.
    """
    with session.alone():
        run = await session.run_on_device()
        if run.corpus is None:
            written = conversations if is_on_written(run) else None
            run.give_text(learning_material(session, written, run.loop.method), changes)
        attached = run.model.adapters.active
        run.extend(steps)
        if attached is not run.adapter:
            hold(session, run)
        await _train(session, run, until, samples)


@command
async def finetune(
    session: Session,
    request: Request,
    conversations: Conversations = None,
    until: int | None = None,
    samples: bool = True,
) -> None:
    """Trains a copy of the model in hand, as a new run."""
    await finetune_by(session, request, None, conversations, until, samples)


async def finetune_by(
    session: Session,
    request: Request,
    reward: Callable[..., Any] | None,
    conversations: Conversations = None,
    until: int | None = None,
    samples: bool = True,
) -> None:
    """The same for a script, whose reward may be a function."""
    with session.alone():
        base, text = await session.run_on_device(), learning_material(session, conversations, request.method)
        await _train(session, await base.finetuned(text, request, reward), until, samples)


@command
async def preview(session: Session, request: Request, conversations: Conversations = None) -> Preview:
    """Of a fine-tuning. Nothing is changed."""
    run, documents = session.need_run(), learning_material(session, conversations, request.method).documents
    return preview_of(run, request, documents, written=bool(conversations))


@command
async def stop(session: Session) -> None:
    session.interrupt()
    if session.busy and session.training is None:
        await cancel_work(session)  # the run is still waiting for its tokens


@command
async def cancel(session: Session) -> bool:
    """Throws away a stopped run that is new, and brings back the one from before it. False if there was none."""
    session.need_rest()
    unfinished = session.state(_Unfinished)
    if unfinished.run is not session.need_run():
        raise ChalkError("Only a new run that has not finished can be cancelled.")
    previous, unfinished.run, unfinished.previous = unfinished.previous, None, None
    session.need_run().close()
    session.run = None
    if previous:
        hold(session, previous)
    return previous is not None


@command
async def undo(session: Session) -> None:
    """Brings back the model as it was before the latest fine-tuning."""
    session.need_rest()
    if (before := session.need_run().before) is None:
        raise ChalkError("This model has not been fine-tuned since it was opened, so there is nothing to undo.")
    hold(session, before)


@command
async def set_learning_rate(session: Session, learning_rate: float) -> None:
    """The schedule's peak, from the next step on."""
    run = session.training or session.need_run()
    if run.source is None:
        raise ChalkError("This model has no run to change. Train or fine-tune it first.")
    run.settings = replace(run.settings, learning_rate=learning_rate)


@command
async def statistics(session: Session) -> inspection.Statistics:
    return await inspection.statistics(await with_its_text(session))


@command
async def use_best(session: Session) -> int:
    """Goes back to the weights that had the lowest validation loss, and gives their step."""
    session.need_rest()
    return await (await session.run_on_device()).use_best()


async def with_its_text(session: Session) -> Run:
    """The run in hand. One from a file takes the session's text, if that is what it learnt from."""
    run = await session.run_on_device()
    if not run.has_own_text or (is_on_written(run) and run.corpus is None):
        raise ChalkError("This model came without its training text. Train or fine-tune a model here to see this.")
    if run.corpus is None and session.dataset:
        run.give_text(learning_material(session, None, run.loop.method))
    return run


async def _train(session: Session, run: Run, until: int | None, samples: bool) -> None:
    """A new run comes into hand with its first step. Until then, the one that was there stays."""
    if session.stopping:
        return
    if session.run and session.run is not run:
        session.run.close()
    session.training, unfinished = run, session.state(_Unfinished)
    told = run.step if session.run is run else 0
    try:
        watcher = Watcher(session, run, samples)
        async for progress in run.train(until):
            if session.run is not run:
                unfinished.run, unfinished.previous = run, session.run
                hold(session, run)
            if progress.step >= run.settings.steps or unfinished.run is not run:
                unfinished.run = unfinished.previous = None
            session.emit(_report(run, progress, told, unfinished.run is run))
            told = progress.step
            await asyncio.sleep(BREATH_SECONDS)
            await watcher.look(last=told >= min(until or run.settings.steps, run.settings.steps))
    except DivergedError:
        if session.run is run:
            hold(session, run)  # its curves are shorter now
        raise
    finally:
        if session.run is not run:
            run.close()


def _report(run: Run, progress: Progress, told: int, cancellable: bool) -> Report:
    history, settings = run.history, run.settings
    scores, *figures = (
        [point for point in curve if told < point[0] <= progress.step]
        for curve in (history.validation, *history.figures.values())
    )
    losses, named = (
        np.array(history.losses[told : progress.step], np.float32),
        dict(zip(history.figures, figures, strict=True)),
    )
    return Report(
        run.id, progress, settings.steps, losses, scores, named, settings.learning_rate, cancellable, run.blown_up
    )
