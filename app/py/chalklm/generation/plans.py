"""Plans that are compiled when they are first needed, and then kept."""

from collections.abc import Callable
from typing import Any

from chalklm.backends import Backend, Program
from chalklm.ops import Tensor, graph_of

Results = dict[str, Tensor] | None


class Plans:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._programs: dict[str, Program] = {}

    async def get(self, name: str, function: Callable[..., Results], **shapes: Any) -> Program:
        if name in self._programs and self._programs[name].outdated:
            self._programs.pop(name).close()
        if name not in self._programs:
            self._programs[name] = await self.backend.compile(graph_of(function, **shapes))
        return self._programs[name]

    def close(self) -> None:
        for program in self._programs.values():
            program.close()
        self._programs.clear()
