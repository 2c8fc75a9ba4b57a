"""What commands share."""

from collections.abc import Callable
from typing import Any


class Session:
    def __init__(self, host: Any = None) -> None:
        self.host = host
        self.listeners: list[Callable[[Any], None]] = []

    def emit(self, event: object) -> None:
        for listener in self.listeners:
            listener(event)
