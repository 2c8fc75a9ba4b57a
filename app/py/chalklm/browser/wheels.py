"""Fetches the wheels of app/wheels.txt when they are first imported.

An import cannot wait for the page, so it gives up, the wheel is fetched, and the work starts again. A command
should therefore import such a library before it changes anything.
"""

import importlib
import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from chalklm.errors import ChalkError

T = TypeVar("T")


class _WheelNeeded(BaseException):
    """Not an Exception, so that it passes through libraries that catch those."""


class Wheels:
    def __init__(self, host: Any) -> None:
        self._host = host
        self._absent: dict[str, list[str]] = json.loads(Path(__file__).with_name("wheels.json").read_bytes())
        sys.meta_path.append(self)  # last, so it hears only of what nothing else can find

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self._absent:
            raise _WheelNeeded(name)

    async def run(self, work: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await work()
            except _WheelNeeded as needed:
                await self._install(needed.args[0])

    async def _install(self, module: str) -> None:
        try:
            for project in self._absent.get(module, []):
                await self._host.install(project)
        except Exception as error:
            raise ChalkError(f"The {module} library could not be fetched. Check the connection and retry.") from error
        self._absent.pop(module, None)
        importlib.invalidate_caches()
