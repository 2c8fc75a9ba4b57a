"""Runs cells one after another, among names that last."""

import ast
import asyncio
import builtins
import contextlib
import inspect
import linecache
import re
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from types import ModuleType
from typing import Any, NoReturn

from chalklm.backends.base import DeviceLostError
from chalklm.errors import ChalkError
from chalklm.notebook import cells, stand_ins
from chalklm.notebook.display import display
from chalklm.notebook.plots.figure import show_all
from chalklm.notebook.screen import Screen
from chalklm.notebook.tracebacks import CELL
from chalklm.ops.waiting import IN_BROWSER, block_on, can_wait

PAUSE_SECONDS = 0.1  # between the pauses in which the page is heard
NEEDLESS_MAGICS = ("%matplotlib", "%config", "%load_ext", "%autoreload")
_SLEEP = time.sleep


def _no_input(prompt: object = "") -> NoReturn:
    raise ChalkError("input() cannot be used here: there is nobody to answer it. Write the value in the cell.")


class Kernel:
    def __init__(self) -> None:
        self.main = ModuleType("__main__")
        self.count = 0
        helpers = {cells.MAGIC: self._magic, cells.DUE: self._is_due, cells.PAUSE: self.pause, "display": display}
        page = {"input": _no_input, "exit": sys.exit, "quit": sys.exit} if IN_BROWSER else {}
        # These lie beneath the user's own names, so a notebook with a `model` of its own keeps it.
        self.given: dict[str, Any] = vars(builtins) | helpers | page
        self.names = vars(self.main)
        self.names["__builtins__"] = self.given
        self.on_interrupt: Callable[[], None] | None = None  # set by whatever the cell is waiting for
        self._task: asyncio.Task[None] | None = None
        self._interrupted = self._awaits = False
        self._due = 0.0
        self._timed: float | None = None
        stand_ins.install()

    @property
    def file(self) -> str:
        """Of the latest cell."""
        return f"{CELL}{self.count}>"

    async def run(self, source: str) -> BaseException | None:
        """Gives what ended the cell, if anything did. The value of its last line is shown."""
        self.count += 1
        linecache.cache[self.file] = (len(source), None, [f"{line}\n" for line in source.split("\n")], self.file)
        ended: list[BaseException] = []

        async def guarded() -> None:
            try:
                await self._run(source)
            except asyncio.CancelledError as error:
                ended.append(KeyboardInterrupt().with_traceback(error.__traceback__))
            except BaseException as error:
                ended.append(error)

        self._interrupted, self._timed = False, None
        with self._as_main():
            self._task = asyncio.create_task(guarded())
            await asyncio.wait([self._task])
        self._task, error = None, ended[0] if ended else None
        if isinstance(error, DeviceLostError) or not isinstance(
            error, Exception | KeyboardInterrupt | SystemExit | None
        ):
            raise error  # for the worker to deal with
        show_all()
        if self._timed is not None:
            print(f"Wall time: {time.monotonic() - self._timed:.3g} s")
        return None if isinstance(error, SystemExit) and not error.code else error

    def interrupt(self) -> None:
        if self._task:
            self._interrupted = True
            if self.on_interrupt:
                self.on_interrupt()
            elif self._awaits:
                self._task.cancel()

    def pause(self, awaited: bool = False) -> Awaitable[None] | None:
        """Lets the page be heard, and raises KeyboardInterrupt if it has asked for that."""
        if Screen.current:
            Screen.current.flush()
        self._due = time.monotonic() + PAUSE_SECONDS
        if awaited:
            return asyncio.sleep(0)
        if IN_BROWSER and self._task is not None and asyncio.current_task() is self._task:
            if can_wait():
                block_on(asyncio.sleep(0))
            if self._interrupted:
                self._interrupted = False
                raise KeyboardInterrupt
        return None

    def pause_if_due(self) -> None:
        if self._is_due():
            self.pause()

    def complete(self, dotted: str) -> list[tuple[str, bool]]:
        """The names that could follow the last dot, each with whether it can be called. Nothing is called."""
        *path, _ = dotted.split(".")
        known = self.given | self.names
        try:
            if path:
                owner = known[path[0]]
                for name in path[1:]:
                    owner = getattr(owner, name)
                known = {name: inspect.getattr_static(owner, name, None) for name in dir(owner)}
        except Exception:
            return []
        return sorted((name, callable(value)) for name, value in known.items() if not name.startswith("_"))

    async def _run(self, source: str) -> None:
        tree = cells.parse(source, self.file)
        if IN_BROWSER:
            cells.add_pauses(tree, awaiting=not can_wait())
        last = tree.body[-1] if tree.body else None
        if not isinstance(last, ast.Expr):
            await self._evaluate(tree)
            return
        await self._evaluate(ast.Module(tree.body[:-1], []))
        value = await self._evaluate(ast.Expression(last.value))
        if inspect.iscoroutine(value):
            self._awaits = True
            value = await value
        after = source.split("\n")[(last.end_lineno or 1) - 1].encode()[last.end_col_offset :]
        if value is not None and not re.match(rb"\s*;", after):
            self.given["_"] = value
            display(value)

    async def _evaluate(self, tree: ast.Module | ast.Expression) -> Any:
        mode = "exec" if isinstance(tree, ast.Module) else "eval"
        code = compile(tree, self.file, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        self._awaits = bool(code.co_flags & inspect.CO_COROUTINE)
        result = eval(code, self.names)
        return await result if self._awaits else result

    @contextlib.contextmanager
    def _as_main(self) -> Iterator[None]:
        """Dataclasses and pickle look a class's module up by its name."""
        main, sys.modules["__main__"] = sys.modules["__main__"], self.main
        time.sleep = self._sleep if IN_BROWSER else _SLEEP  # type: ignore[assignment]
        try:
            yield
        finally:
            sys.modules["__main__"], time.sleep = main, _SLEEP

    def _is_due(self) -> bool:
        return time.monotonic() > self._due

    def _sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            _SLEEP(min(left, PAUSE_SECONDS))
            self.pause_if_due()

    def _magic(self, line: str) -> None:
        word = line.split()[0]
        if word in ("%time", "%%time"):
            self._timed = time.monotonic()
        elif line.startswith("!") or word in ("%pip", "%conda"):
            print(f"Left out, since a notebook here has no shell and installs nothing: {line}", file=sys.stderr)
        elif word not in NEEDLESS_MAGICS:
            raise ChalkError(f"There is no magic called {word} here. Only %time and %%time do anything.")
