"""Runs a session's commands from code that does not await."""

import asyncio
import warnings
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from chalklm.commands import device
from chalklm.commands.lending import LENDER
from chalklm.commands.library import Caution
from chalklm.commands.session import Session
from chalklm.commands.train import Report
from chalklm.errors import ChalkError
from chalklm.ops.waiting import block_on
from chalklm.scripting.arguments import in_python
from chalklm.training.history import Progress

T = TypeVar("T")
Listener = Callable[[Progress], object] | None


def open_session(backend: str) -> Session:
    """In the page's notebook, "auto" is the page's own back end."""
    lender = LENDER.get()
    session = Session(lender.host if lender else None)
    if lender and backend in ("auto", lender.backend.name):
        session.opening = opened = asyncio.get_running_loop().create_future()
        opened.set_result(lender.backend)
    else:
        wait(session, device.open(session, backend))
    return session


def wait(session: Session, work: Coroutine[Any, Any, T], progress: Listener = None) -> T:
    def listen(event: object) -> None:
        if isinstance(event, Caution):
            warnings.warn(event.text, stacklevel=1)
        if progress and isinstance(event, Report):
            progress(event.progress)

    session.listeners = [listen]
    waiting = lender.waiting if (lender := LENDER.get()) else lambda stop: None
    waiting(session.interrupt)
    try:
        return block_on(work, session.interrupt)
    except ChalkError as error:
        error.args = (in_python(str(error)),)
        raise
    finally:
        waiting(None)
