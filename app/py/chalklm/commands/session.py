"""What commands share: the device, the text, and the model in hand."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

from chalklm.errors import ChalkError

if TYPE_CHECKING:
    from chalklm.backends import Backend
    from chalklm.commands.held import Held
    from chalklm.data import Dataset

T = TypeVar("T")


class Session:
    """`host` is the page's worker, with the GPU bridges; outside a browser it is None."""

    def __init__(self, host: Any = None) -> None:
        self.host = host
        self.listeners: list[Callable[[Any], None]] = []
        self.opening: Awaitable[Backend] | None = None  # set by device.open
        self.dataset: Dataset | None = None
        self.dataset_name = ""
        self.held: Held | None = None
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

    def need_model(self) -> Held:
        if self.held is None:
            raise ChalkError("There is no model yet. Train one, or open a checkpoint.")
        return self.held
