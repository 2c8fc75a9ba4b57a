"""Steers and measures a run."""

from dataclasses import dataclass, replace

from chalklm.commands.activity import Activity, need_rest
from chalklm.commands.model import Choices, hold, plan
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.models import make_model
from chalklm.training import Statistics, Trainer
from chalklm.training.plans import estimate_run
from chalklm.training.step import Layout


@dataclass(frozen=True)
class Estimate:
    layout: Layout
    memory: int  # bytes
    limit: int  # bytes that the device offers


def _trainer(session: Session) -> Trainer:
    if trainer := session.state(Activity).trainer or session.need_model().trainer:
        return trainer
    raise ChalkError("This model has not trained since it was opened. Resume its run, or fine-tune it, first.")


@command
async def estimate(session: Session, choices: Choices) -> Estimate:
    """How a new run would be fitted to the device. Nothing is allocated."""
    planned, backend = await plan(session, choices), await session.backend()
    masked = any(not isinstance(document, str) for document in session.need_dataset().documents)
    fit = estimate_run(make_model(planned.config, choices.code), planned.settings, backend, masked)
    return Estimate(fit.layout, fit.memory, backend.memory_limit)


@command
async def cancel(session: Session) -> bool:
    """Throws away a stopped run that is new, and brings back the model from before it. False if there was none."""
    need_rest(session)
    activity, held = session.state(Activity), session.need_model()
    if activity.unfinished is not held:
        raise ChalkError("Only a new run that has not finished can be cancelled.")
    previous, activity.previous, activity.unfinished = activity.previous, None, None
    held.close()
    session.held = None
    if previous:
        hold(session, previous)
    return previous is not None


@command
async def set_rate(session: Session, rate: float) -> None:
    """The schedule's peak."""
    held = session.held
    if held and held.saved_run and not session.state(Activity).running:
        held.saved_run = replace(held.saved_run, settings=replace(held.saved_run.settings, rate=rate))
    else:
        _trainer(session).set_rate(rate)


@command
async def statistics(session: Session) -> Statistics:
    return await _trainer(session).statistics()


@command
async def use_best(session: Session) -> int:
    """Goes back to the weights that had the lowest validation loss, and gives their step."""
    need_rest(session)
    return await _trainer(session).use_best()
