"""The back end that tensors compute on, driven by code that does not await."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Mapping

from chalklm.backends import Backend, Program
from chalklm.backends.base import Arrays
from chalklm.backends.numpy import HOST
from chalklm.graph import Array, Graph, Variable
from chalklm.ops.waiting import IN_BROWSER, block_on

MOST_IN_FLIGHT = 2  # runs, so that Python works on the next step while the GPU works on this one, and no further


async def _awaited(results: asyncio.Future[Arrays]) -> Arrays:
    return await results


class Run:
    """One run of a program, whose results may not be here yet."""

    def __init__(self, results: Arrays | asyncio.Future[Arrays]) -> None:
        self._results = results

    def results(self) -> Arrays:
        if isinstance(future := self._results, asyncio.Future):
            self._results = future.result() if future.done() else block_on(_awaited(future))
        assert not isinstance(self._results, asyncio.Future)
        return self._results


class Device:
    def __init__(self) -> None:
        self.backend: Backend = HOST
        self.compiled = 0  # how many plans, in all
        self._in_flight: deque[Run] = deque()

    def start_on(self, backend: Backend) -> None:
        self.backend = backend
        self._in_flight.clear()

    def compile(self, graph: Graph) -> Program:
        self.compiled += 1
        return block_on(self.backend.compile(graph))

    def run(self, program: Program, feeds: Mapping[str, Array]) -> Run:
        """Feeds and results have a first axis of length 1."""
        if self.backend.answers_at_once:
            return Run(program.run_now(feeds))

        async def whole() -> Arrays:
            return await program.run(feeds)

        if not IN_BROWSER:
            return Run(block_on(whole()))
        self._in_flight.append(run := Run(asyncio.ensure_future(program.run(feeds))))
        return run

    def read(self, variable: Variable) -> Array:
        home = variable.home
        waits = isinstance(home, Backend) and not home.answers_at_once
        return block_on(variable.read()) if waits else variable.read_now()

    def catch_up(self, most: int = MOST_IN_FLIGHT) -> None:
        while len(self._in_flight) > most:
            self._in_flight.popleft().results()


DEVICE = Device()
