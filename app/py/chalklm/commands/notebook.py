"""Runs a notebook's cells, with what the page lends them: the model in hand, the device and a folder."""

import ast
import contextlib
import importlib.util
import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from chalklm.backends import Backend, open_backend
from chalklm.commands import talk
from chalklm.commands.data import File
from chalklm.commands.lending import LENDER, Lender
from chalklm.commands.model import hold
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from chalklm.graph import Array
from chalklm.notebook import cells
from chalklm.notebook.folder import Folder
from chalklm.notebook.kernel import Kernel
from chalklm.notebook.screen import Kind, Listener, Screen
from chalklm.notebook.tracebacks import failure_of
from chalklm.notebook.weights import Mirror
from chalklm.ops.waiting import can_wait
from chalklm.torch.installing import installed

OF_THE_MODEL = ("model", "tokeniser", "weights")
NO_MODEL = "There is no model yet. Train one, or open a checkpoint; or else run the cell that makes your own `{name}`."
ADVICE = {
    "FileNotFoundError": "Add the file under Files, below the notebook.",
    "ModuleNotFoundError": "A notebook here has torch, NumPy, matplotlib.pyplot, tqdm, tiktoken and Python's own "
    "modules. A .py file of your own goes under Files.",
}
# An import cannot wait for a download, and would begin the cell again. So these are fetched before it begins.
FETCHED_WITH = {"": "argparse", "chalklm": "chardet"}


@event
@dataclass(frozen=True)
class Shown:
    """By the cell that is running. The text of a figure, a bar or an error is JSON."""

    kind: Kind
    text: str


@dataclass(frozen=True)
class Outcome:
    count: int  # of the cells that have been run
    failed: bool
    written: list[File]


@command
async def run(session: Session, source: str, notebook: str = "") -> Outcome:
    """Names last from one cell to the next, until a cell of another notebook is run."""
    sitting = _sitting(session)
    failed, written = await sitting.run(source, notebook, lambda kind, text: session.emit(Shown(kind, text)))
    return Outcome(sitting.kernel.count, failed, [File(name, content) for name, content in written.items()])


@command
async def interrupt(session: Session) -> None:
    _sitting(session).kernel.interrupt()


@command
async def complete(session: Session, dotted: str) -> list[tuple[str, bool]]:
    """The names that could follow the last dot, each with whether it can be called."""
    return _sitting(session).kernel.complete(dotted)


@command
async def place(session: Session, files: list[File], removed: list[str]) -> None:
    """Changes the files that a cell can open."""
    folder = _sitting(session).folder
    for name in removed:
        folder.remove(name)
    for file in files:
        folder.put(file.name, file.content)


class _Sitting:
    def __init__(self, session: Session) -> None:
        self.session, self.folder = session, Folder()
        self.notebook: str | None = None
        self.kernel = self._new_kernel()
        self._mirror: Mirror | None = None
        self._at_once: Backend | None = None

    async def run(self, source: str, notebook: str, listener: Listener) -> tuple[bool, dict[str, bytes]]:
        """Gives whether the cell failed, and the files that it wrote."""
        if Screen.current:
            raise ChalkError("A cell is running. Wait for it, or interrupt it.")
        if self.notebook not in (None, notebook):
            self.kernel, self._mirror = self._new_kernel(), None
            self.folder.forget_modules()
        self.notebook, tree = notebook, _tree(source)
        for name in {FETCHED_WITH.get(name, name) for name in ("", *cells.imports(tree))} - sys.modules.keys():
            importlib.util.find_spec(name)
        screen, backend = Screen(listener, self.kernel.pause_if_due), await self._backend()
        LENDER.set(Lender(self.session.host, backend, self._waiting))  # for this command's task alone
        with screen.showing(), installed(backend):
            screen.show("clear")
            await self._lend_model(tree)
            error = await self.kernel.run(source)
            try:
                await self._write_back()
            except ChalkError as refusal:
                error = error or refusal
            if error:
                screen.show("error", self._in_words(error))
            return error is not None, self.folder.written()

    def _new_kernel(self) -> Kernel:
        async def logits(text: str) -> Array:
            await self._write_back()
            return (await talk.logits(self.session, text)).logits

        async def generate(prompt: str = "", **sampling: Any) -> str:
            await self._write_back()
            return await talk.text(self.session, prompt, Sampling(**sampling))

        kernel = Kernel()
        kernel.given |= {"np": np, "logits": logits, "generate": generate}
        return kernel

    async def _backend(self) -> Backend:
        """Without JSPI a cell cannot wait for a GPU, so it gets a back end that answers at once."""
        backend = await self.session.backend()
        if can_wait() or backend.name in ("wasm", "numpy"):
            return backend
        self._at_once = self._at_once or await open_backend("wasm", await self.session.host.openWasm())
        return self._at_once

    def _waiting(self, stop: Callable[[], None] | None) -> None:
        """A script's model is at work, and `stop` would end that; or with None, it has finished."""
        self.kernel.on_interrupt = stop
        if stop is None:
            self.kernel.pause()

    async def _lend_model(self, tree: ast.Module) -> None:
        run, given = self.session.run, self.kernel.given
        if self._mirror and self._mirror.run is not run:
            self._mirror.retire()
            self._mirror = None
        for name in OF_THE_MODEL:
            given.pop(name, None)
        if run is None:
            return
        given |= {"model": run.model, "tokeniser": run.tokeniser}
        uses = {type(node.ctx) for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id == "weights"}
        if self._mirror is None and uses == {ast.Load} and "weights" not in self.kernel.names:
            self._mirror = Mirror(run)
        if self._mirror:
            await self._mirror.refresh()
            given["weights"] = self._mirror.arrays

    async def _write_back(self) -> None:
        if (mirror := self._mirror) is None:
            return
        try:
            if not (changed := mirror.changed()):
                return
            self.session.need_rest()
            if self.session.run is not mirror.run:
                raise ChalkError("Another model came into hand meanwhile, so no weight was changed. Run this again.")
            mirror.run.set_weights(changed)
        except ChalkError:
            mirror.undo()
            raise
        await mirror.refresh()
        hold(self.session, mirror.run)
        print("The model's weights have been changed.")

    def _in_words(self, error: BaseException) -> str:
        failure = failure_of(error, self.kernel.file)
        if isinstance(error, NameError) and error.name in OF_THE_MODEL and self.session.run is None:
            failure = replace(failure, message=NO_MODEL.format(name=error.name))
        elif advice := ADVICE.get(failure.name):
            failure = replace(failure, message=f"{failure.message}. {advice}")
        return json.dumps(asdict(failure))


def _tree(source: str) -> ast.Module:
    """The kernel will report a cell that cannot be read."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return cells.parse(source, "")
    return ast.Module([], [])


class _Seat:
    sitting: _Sitting | None = None


def _sitting(session: Session) -> _Sitting:
    seat = session.state(_Seat)
    seat.sitting = seat.sitting or _Sitting(session)
    return seat.sitting
