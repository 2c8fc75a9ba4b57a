"""What commands share: the device, the text, and the run in hand."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeVar

from chalklm.backends import Backend
from chalklm.data import Dataset, Document, Text
from chalklm.errors import ChalkError
from chalklm.training.run import Run

T = TypeVar("T")


class Session:
    """`host` is the page's worker, with the GPU bridges; outside a browser it is None."""

    def __init__(self, host: Any = None) -> None:
        self.host = host
        self.listeners: list[Callable[[Any], None]] = []
        self.opening: Awaitable[Backend] | None = None  # set by device.open
        self.dataset: Dataset | None = None
        self.dataset_name = ""
        self.validation: float | list[Document] = 0.1
        self.run: Run | None = None
        self.busy = self.stopping = False  # whether a command is training, and whether it has been asked to stop
        self.training: Run | None = None  # its run, which may not be in hand yet
        self._states: dict[type, Any] = {}

    def emit(self, event: object) -> None:
        for listener in self.listeners:
            listener(event)

    def state(self, kind: type[T]) -> T:
        """The session's one instance of a class, in which a feature keeps what is its own."""
        if kind not in self._states:
            self._states[kind] = kind()
        state: T = self._states[kind]
        return state

    async def backend(self) -> Backend:
        if self.opening is None:
            raise ChalkError("No back end has been chosen. Open one first.")
        return await asyncio.shield(self.opening)  # a command that is cancelled must not cancel it for all

    def need_dataset(self) -> Dataset:
        if self.dataset is None:
            raise ChalkError("There is no text to learn from yet. Choose a starter text or a file.")
        return self.dataset

    def need_text(self) -> Text:
        dataset = self.need_dataset()
        return Text(self.dataset_name, dataset.documents, self.validation, private=dataset.private)

    def need_run(self) -> Run:
        if self.run is None:
            raise ChalkError("There is no model yet. Train one, or open a checkpoint.")
        return self.run

    async def run_on_device(self) -> Run:
        backend, run = await self.backend(), self.need_run()
        run.backend = backend
        return run

    def need_rest(self) -> None:
        """One run goes at a time, and whatever would change its model is refused meanwhile."""
        if self.busy:
            raise ChalkError("A model is training. Stop it first.")

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        self.need_rest()
        self.busy, self.stopping = True, False
        try:
            yield
        finally:
            self.busy, self.training = False, None

    def interrupt(self) -> None:
        """Makes the command that is training return after the steps that the device already has."""
        self.stopping = True
        if self.training:
            self.training.stop()
