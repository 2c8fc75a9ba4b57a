"""Calls of graphs on their way to a device. Like calls that follow one another go there as one replay."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalklm.backends import Backend, Program
from chalklm.backends.base import Arrays, CannotWaitError
from chalklm.graph import Array, Graph
from chalklm.ops.waiting import IN_BROWSER, block_on, can_wait

MOST_PLANS = 8  # that keep their memory on the device
KEY = "key"  # the input (seed, step) of a graph that draws random numbers


class Plan:
    """A graph, compiled when it is first run."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._compiled: tuple[Backend, Program] | None = None

    async def run(self, backend: Backend, feeds: Arrays, times: int) -> Awaitable[Arrays]:
        """Queues the runs. Awaiting what it gives brings their results."""
        if self._compiled is None or self._compiled[0] is not backend or self._compiled[1].outdated:
            self.close()
            self._compiled = backend, await backend.compile(self.graph)
        await backend.take(self.graph.variables)
        return self._compiled[1].run(feeds, times)

    def close(self) -> None:
        if self._compiled:
            self._compiled[1].close()
        self._compiled = None


class Call:
    """One run of a plan, and the promise of its results."""

    __slots__ = ("feeds", "plan", "row", "sent", "stream")

    def __init__(self, stream: Stream, plan: Plan, feeds: Mapping[str, ArrayLike]) -> None:
        self.stream, self.plan, self.feeds = stream, plan, feeds
        self.sent: asyncio.Future[Arrays] | None = None  # the results of the whole replay,
        self.row = 0  # and this call's place in them

    def arrive(self) -> Arrays:
        """The results of the whole replay. It waits for the device if it must."""
        if self.sent is None or not self.sent.done():
            if not can_wait():
                raise CannotWaitError
            block_on(self._arrive())
        assert self.sent is not None
        return self.sent.result()

    def result(self, name: str) -> Array:
        values: Array = self.arrive()[name][self.row]
        return values

    async def _arrive(self) -> None:
        await self.stream.send()
        assert self.sent is not None
        await asyncio.wait([self.sent])


class Stream:
    """The calls for one back end, in order. Each is sent when `send` is awaited, or when its numbers are wanted."""

    def __init__(self, backend: Backend, seed: int = 0) -> None:
        self.backend, self.seed, self.step = backend, seed, 0
        self.unsent: list[Call] = []
        self.plans: dict[Hashable, Plan] = {}  # by their graphs' structure, the latest last
        self._keys = 0

    def begin(self, step: int) -> None:
        """Random numbers depend on the seed and the step, and on nothing that came before."""
        self.step, self._keys = step, 0

    def next_key(self) -> tuple[int, int]:
        self._keys += 1
        return (self.seed + 7919 * (self._keys - 1)) % 2**24, self.step % 2**24

    def plan_for(self, graph: Graph, make: Callable[[Graph], Plan] = Plan) -> Plan:
        """A loop that makes the same graph again and again compiles it once."""
        structure = graph.structure()
        plan = self.plans[structure] = self.plans.pop(structure) if structure in self.plans else make(graph)
        if len(self.plans) > MOST_PLANS:
            self.plans.pop(next(iter(self.plans))).close()
        return plan

    def plan_call(self, trace: Callable[..., Any]) -> tuple[Plan, Any]:
        """The plan for a call of a `jit` function, with what `trace()` gave. A run lays its steps out here."""
        traced = trace()
        return self.plan_for(traced.graph), traced

    def made(self, thing: object) -> None:
        """Is told of each State and optimiser that is made. A run keeps them."""

    def differentiating(self) -> None:
        """Is told before each gradient is taken."""

    def add(self, plan: Plan, feeds: Mapping[str, ArrayLike]) -> Call:
        self.unsent.append(call := Call(self, plan, feeds))
        return call

    async def send(self) -> list[asyncio.Future[Arrays]]:
        """Gives each replay's results, which nobody need wait for."""
        calls, self.unsent, replays = self.unsent, [], []
        for plan, group in itertools.groupby(calls, lambda call: call.plan):
            alike = list(group)
            feeds = {name: np.array([call.feeds[name] for call in alike], np.float32) for name in alike[0].feeds}
            replays.append(sent := asyncio.ensure_future(await plan.run(self.backend, feeds, len(alike))))
            if not IN_BROWSER:  # the work is done already, and whoever waits for it may be in another event loop
                await asyncio.wait([sent])
            for row, call in enumerate(alike):
                call.sent, call.row, call.feeds = sent, row, {}
        return replays

    def close(self) -> None:
        for plan in self.plans.values():
            plan.close()
