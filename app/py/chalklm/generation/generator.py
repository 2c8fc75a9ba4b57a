"""Generates text on the device. The token drawn stays there to be the next input, and is read back in bursts."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from functools import cached_property

import numpy as np

from chalklm.backends import Backend, Program
from chalklm.backends.base import Arrays
from chalklm.errors import ChalkError
from chalklm.generation.cache import Cache, MixesPositionsError
from chalklm.generation.sampling import Sampling, draw_token
from chalklm.graph import Array, Graph, tracing
from chalklm.models import LanguageModel
from chalklm.ops import State, Tensor, arange, feed, make_graph, where

BURST_SECONDS = 0.04


class Generator:
    """Keep one for a model: its plans are compiled once, and always use the model's current weights.

    When the window is full, its newer half is encoded afresh and generation goes on from there.
    """

    def __init__(
        self, model: LanguageModel, backend: Backend, allowed: Array | None = None, *, use_cache: bool = True
    ) -> None:
        self.model, self.backend, self.use_cache = model, backend, use_cache
        self.context, vocabulary = model.config.context, model.config.vocab_size
        self._window = State((1, self.context))
        self._token = State((1,))  # the latest; it joins the window when the model reads it
        self._allowed = State((vocabulary,))
        self.allow(np.ones(vocabulary) if allowed is None else allowed)
        self._programs: dict[str, Program] = {}
        self._turn = asyncio.Lock()
        self._holder: object = None  # the generation whose window is on the device
        self._burst = 2

    def allow(self, allowed: Array) -> None:
        """Say which ids may be drawn. Those past the end of `allowed` never are."""
        self._allowed.write(np.pad(allowed, (0, self._allowed.size - len(allowed))))

    def close(self) -> None:
        for program in self._programs.values():
            program.close()
        self._programs.clear()

    async def logits(self, ids: Sequence[int] | Array) -> Array:
        """(tokens, vocabulary): the scores after each of the last `context` ids."""
        recent = self._recent(ids)
        program = await self._program("logits", self._logits_graph)
        logits: Array = (await program.once(ids=self._padded(recent)))["logits"][0, : len(recent)]
        return logits

    async def generate(
        self, prompt: Sequence[int] | Array, sampling: Sampling, stop_ids: Collection[int] = ()
    ) -> AsyncIterator[list[int]]:
        """Yields the new ids, several at a time. A stop id ends the text and is not yielded."""
        window, table, me = self._recent(prompt), sampling.table(), object()
        while len(table):
            if len(window) > self.context:
                window, self._holder = window[-max(self.context // 2, 1) :], None
            count = min(self._burst, len(table), self.context + 1 - len(window))
            async with self._turn:
                if self._holder is not me:
                    await self._load(window)
                    self._holder = me
                results = await self._draw(len(window) - 1, table[:count])
                started = time.perf_counter()
                ids = [int(token) for token in (await results)["token"][:, 0]]
            fitting = (BURST_SECONDS + 2 * self.backend.latency) * count / max(time.perf_counter() - started, 1e-4)
            self._burst = int(np.clip(fitting, 1, min(4 * self._burst, 64)))
            kept = next((n for n, token in enumerate(ids) if token in stop_ids), count)
            if kept:
                yield ids[:kept]
            if kept < count:
                return
            window, table = window + ids, table[count:]

    def _recent(self, ids: Sequence[int] | Array) -> list[int]:
        recent = [int(token) for token in ids[-self.context :]]
        if not recent or not all(0 <= token < self._allowed.size for token in recent):
            raise ChalkError(f"The model needs at least one token, and ids from 0 to {self._allowed.size - 1}.")
        return recent

    def _padded(self, ids: list[int]) -> Array:
        return np.pad(np.array(ids, np.float32), (0, self.context - len(ids)))[None]

    async def _load(self, window: list[int]) -> None:
        self._window.write(self._padded(window))
        self._token.write(window[-1:])
        if (cache := self._cache) is not None and cache.stores and len(window) > 1:
            (await self._program("fill", lambda: make_graph({}, cache.fill()))).run()

    async def _draw(self, position: int, table: Array) -> Awaitable[Arrays]:
        program = await self._program("draw", self._draw_graph)
        return program.run({"position": position + np.arange(len(table))[:, None], "sampling": table}, len(table))

    async def _program(self, name: str, make: Callable[[], Graph]) -> Program:
        if name not in self._programs:
            with tracing(fresh=True):
                graph = make()
            self._programs[name] = await self.backend.compile(graph)
        return self._programs[name]

    @cached_property
    def _cache(self) -> Cache | None:
        try:
            with tracing(fresh=True):
                return Cache(self._window, self.model.logits(self._window)) if self.use_cache else None
        except MixesPositionsError:
            return None

    def _logits_graph(self) -> Graph:
        return make_graph({"logits": self.model.logits(feed("ids", (1, self.context)))})

    def _draw_graph(self) -> Graph:
        position = feed("position", (1,))
        updates: dict[State, Tensor]
        if self._cache is not None:
            logits, updates = self._cache.advance(self._token, position)
        else:
            window = where(arange(self.context) == position, self._token, self._window)
            logits, updates = self.model.logits(window)[0][position][0], {self._window: window}
        token = draw_token(logits, self._allowed)
        return make_graph({"token": token}, updates | {self._token: token})
