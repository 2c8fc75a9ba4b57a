"""Gives the page a copy of the model in hand, to keep against a reload or a crash."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass

from chalklm.commands import checkpoint
from chalklm.commands.held import Held
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.models.code import NeedsConsentError
from chalklm.models.module import count_parameters

MOST_PARAMETERS = 20_000_000  # a larger model takes too long and too much memory to copy every few seconds


@dataclass(frozen=True)
class Snapshot:
    name: str
    step: int
    fresh: bool  # whether it is another model than that of the last snapshot
    new_run: bool  # whether it has begun to learn from a text since then
    content: bytes | None  # a checkpoint; None if the model is too large


class _Last:
    def __init__(self) -> None:
        self.held: Callable[[], Held | None] = lambda: None
        self.trainer: Callable[[], object] = lambda: None


@command
async def take(session: Session) -> Snapshot:
    held, last = session.need_model(), session.state(_Last)
    small = count_parameters(held.model) <= MOST_PARAMETERS
    step = held.trainer.step if held.trainer else len(held.history().losses)
    content = await checkpoint.save(session) if small else None
    fresh, last.held = last.held() is not held, weakref.ref(held)
    new_run = held.trainer is not None and last.trainer() is not held.trainer
    if held.trainer is not None:
        last.trainer = weakref.ref(held.trainer)
    return Snapshot(held.name, step, fresh, new_run, content)


@command
async def restore(session: Session, name: str, content: bytes, run_code: bool = False) -> bool:
    """Opens a snapshot, as the model that later ones carry on from. False if it needs `run_code`."""
    try:
        await checkpoint.open(session, name, content, run_code)
    except NeedsConsentError:
        return False
    session.state(_Last).held = weakref.ref(session.need_model())
    return True
