"""Runs a session's commands from code that does not await."""

import asyncio
import warnings
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from chalklm.commands.activity import interrupt
from chalklm.commands.library import Caution
from chalklm.commands.session import Session
from chalklm.commands.train import Report
from chalklm.training import Progress

T = TypeVar("T")
Listener = Callable[[Progress], object] | None


def wait(session: Session, work: Coroutine[Any, Any, T], progress: Listener = None) -> T:
    """In a thread of its own, since a notebook's thread already runs an event loop."""

    def listen(event: object) -> None:
        if isinstance(event, Caution):
            warnings.warn(event.text, stacklevel=1)
        if progress and isinstance(event, Report):
            progress(event.progress)

    session.listeners = [listen]
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, work).result()
        except KeyboardInterrupt:
            interrupt(session)
            raise
