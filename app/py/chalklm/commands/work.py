"""Runs long jobs with progress, and lets the page cancel them."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from typing import TypeVar

from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.jobs import Job, Step

T = TypeVar("T")
PAUSE_SECONDS = 0.1  # between the pauses in which the page is told, and heard


@event
@dataclass(frozen=True)
class Working:
    stage: str | None  # None once the job has ended
    done: float


class _Turns:
    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.cancels = 0


@command
async def cancel(session: Session) -> None:
    """Cancels the job that is running and those that wait for it. What they would have replaced stays."""
    session.state(_Turns).cancels += 1


@asynccontextmanager
async def turn(session: Session) -> AsyncIterator[None]:
    """Work on the session's text goes one piece at a time, so that none is done twice or on a text since replaced."""
    turns = session.state(_Turns)
    cancels = turns.cancels
    async with turns.lock:
        if turns.cancels != cancels:
            raise asyncio.CancelledError
        yield


async def run_job(session: Session, job: Job[T]) -> T:
    turns = session.state(_Turns)
    cancels, due = turns.cancels, time.monotonic() + PAUSE_SECONDS
    with closing(job):
        try:
            while turns.cancels == cancels:
                step = next(job)
                if not isinstance(step, Step):
                    await asyncio.wait([step])
                elif time.monotonic() >= due or step.stage == "opening":
                    session.emit(Working(*step))
                    await asyncio.sleep(0)
                    due = time.monotonic() + PAUSE_SECONDS
            raise asyncio.CancelledError
        except StopIteration as end:
            result: T = end.value
            return result
        finally:
            session.emit(Working(None, 1.0))
