"""Lets code that does not await, such as `print`, wait for a device."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from chalklm.backends.base import CannotWaitError

T = TypeVar("T")
IN_BROWSER = sys.platform == "emscripten"


def can_wait() -> bool:
    """A browser can if it has JSPI."""
    if not IN_BROWSER:
        return True
    from pyodide.ffi import can_run_sync

    return bool(can_run_sync())


def block_on(work: Coroutine[Any, Any, T], stop: Callable[[], None] = lambda: None) -> T:
    """Outside a browser it takes a thread, since this one may be running an event loop already. There Ctrl+C calls
    `stop`, and the work then has time to end.

    Without JSPI the work must need no answer from JavaScript. On WebAssembly and NumPy it needs none.
    """
    if not IN_BROWSER:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(asyncio.run, work).result()
            except KeyboardInterrupt:
                stop()
                raise
    if not can_wait():
        return _LoopApart().finish(work)
    from pyodide.ffi import run_sync

    result: T = run_sync(work)
    return result


class _LoopApart(asyncio.BaseEventLoop):
    """An event loop that hears nothing from outside, and runs while the browser's own stands still."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = self

    def finish(self, work: Coroutine[Any, Any, T]) -> T:
        outer, task = asyncio.get_running_loop(), asyncio.current_task()
        if task:
            asyncio._leave_task(outer, task)
        asyncio._set_running_loop(None)
        try:
            return self.run_until_complete(work)
        finally:
            asyncio._set_running_loop(outer)
            if task:
                asyncio._enter_task(outer, task)
            self.close()

    def select(self, timeout: float | None) -> None:
        """With no timeout, all that is left waits for JavaScript. A short one is spent going round."""
        if timeout is None:
            raise CannotWaitError

    def _process_events(self, events: None) -> None: ...

    def _write_to_self(self) -> None: ...
