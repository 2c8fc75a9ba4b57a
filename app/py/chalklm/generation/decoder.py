"""The plans that read one token at a time, and the window of tokens that they keep on the device."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property

import numpy as np

from chalklm.backends import Backend, Program
from chalklm.backends.base import Arrays
from chalklm.generation.cache import Cache, MixesPositionsError
from chalklm.generation.sampling import draw_token
from chalklm.graph import Array, Graph, tracing
from chalklm.models import GPT, LanguageModel
from chalklm.ops import State, Tensor, arange, feed, make_graph, pad, where

LONG_CONTEXT = 256


def padded(values: Sequence[float], length: int) -> Array:
    return np.pad(np.array(values, np.float32), (0, length - len(values)))


class Decoder:
    """It keeps to the adapter that was attached when it was made."""

    def __init__(self, model: LanguageModel, backend: Backend, allowed: State, use_cache: bool) -> None:
        self.model, self.backend, self.allowed, self.use_cache = model, backend, allowed, use_cache
        self.adapter, self.context = model.adapters.active, model.config.context
        self._window = State((1, self.context))
        self._token = State((1,))  # the latest; it joins the window when the model reads it
        self._programs: dict[str, Program] = {}

    def close(self) -> None:
        for program in self._programs.values():
            program.close()
        self._programs.clear()

    async def program(self, name: str, make: Callable[[], Graph]) -> Program:
        if name not in self._programs:
            with tracing(fresh=True), self.model.adapters.using(self.adapter):
                graph = make()
            self._programs[name] = await self.backend.compile(graph)
        return self._programs[name]

    @cached_property
    def cache(self) -> Cache | None:
        try:
            with tracing(fresh=True), self.model.adapters.using(self.adapter):
                return Cache(self._window, self.model.logits(self._window)) if self.use_cache else None
        except MixesPositionsError:
            return None

    def length_for(self, count: int) -> int:
        """The window to trace for so many tokens. Only our own GPT is known to give the same in a shorter one."""
        if type(self.model) is not GPT or self.context <= LONG_CONTEXT:
            return self.context
        return min(1 << max(count - 1, 31).bit_length(), self.context)

    async def load(self, window: list[int]) -> None:
        self._window.write(padded(window, self.context)[None])
        self._token.write(window[-1:])
        if (cache := self.cache) is not None and cache.stores and len(window) > 1:
            length = self.length_for(len(window))
            (await self.program(f"fill {length}", lambda: self._fill_graph(cache, length))).run()

    async def draw(self, position: int, table: Array) -> Awaitable[Arrays]:
        """Queue a draw for each row of `table`, the first after the token at `position`. Gives `token`."""
        program = await self.program("draw", self._draw_graph)
        return program.run({"position": position + np.arange(len(table))[:, None], "sampling": table}, len(table))

    async def read(self, position: int, tokens: list[int]) -> Awaitable[Arrays]:
        """Queue the reading of these tokens, from `position` on. Gives `logits`."""
        program = await self.program("read", self._read_graph)
        feeds = {"position": position + np.arange(len(tokens))[:, None], "token": np.array(tokens)[:, None]}
        return program.run(feeds, len(tokens))

    def _advance(self, token: Tensor) -> tuple[Tensor, dict[State, Tensor]]:
        position = feed("position", (1,))
        if self.cache is not None:
            return self.cache.advance(token, position)
        window = where(arange(self.context) == position, token, self._window)
        return self.model.logits(window)[0][position][0], {self._window: window}

    def _fill_graph(self, cache: Cache, length: int) -> Graph:
        updates = cache.fill()
        if length < self.context:
            ids = self._window[:, :length]
            shorter = Cache(ids, self.model.logits(ids)).fill().values()
            updates = {store: pad(new, 1, 0, self.context) for store, new in zip(updates, shorter, strict=True)}
        return make_graph({}, updates)

    def _draw_graph(self) -> Graph:
        logits, updates = self._advance(self._token)
        token = draw_token(logits, self.allowed)
        return make_graph({"token": token}, updates | {self._token: token})

    def _read_graph(self) -> Graph:
        logits, updates = self._advance(feed("token", (1,)))
        return make_graph({"logits": logits}, updates)
