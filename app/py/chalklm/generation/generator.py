"""Generates text on the device. The token drawn stays there to be the next input, and is read back in bursts."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from chalklm.backends import Backend, Program
from chalklm.compiler.sizes import power_of_two
from chalklm.errors import ChalkError
from chalklm.generation import probes
from chalklm.generation.cache import Cache, MixesPositionsError
from chalklm.generation.decoder import CHUNK, Decoder, padded
from chalklm.generation.plans import Plans, Results
from chalklm.generation.probes import TokenDetail
from chalklm.generation.sampling import Sampler, Sampling, draw_tokens, plain_sampler
from chalklm.generation.window import slide, stretches, window_after
from chalklm.graph import Array, Shape
from chalklm.models import GPT, LanguageModel, with_adapter
from chalklm.ops import State, Tensor, graph_of

BURST_SECONDS = 0.04
SHORT_CONTEXT, LONG_CONTEXT = 256, 1024
LEAST_CAPACITY = 512  # tokens that the cache of a single text has room for
LOOK_AHEAD = 256  # tokens that a batch makes room for before it has drawn them
MOST_ROWS = 64  # that are drawn at once
MOST_DECODERS = 3  # each for another number of rows
_NOT_NUMBERS = "The model's logits are not numbers. Train it again with a lower learning rate, or mend its sampler."

Ids = Sequence[int] | Array


class Generator:
    """Keep one for a model: its plans are compiled once, and always use the model's current weights.

    It keeps to the adapter that was attached when it was made.
    When the window is full, its newer half is encoded afresh and generation goes on from there.
    """

    def __init__(
        self,
        model: LanguageModel,
        backend: Backend,
        allowed: Array | None = None,
        sampler: Sampler = plain_sampler,
        *,
        use_cache: bool = True,
    ) -> None:
        self.model, self.backend = with_adapter(model, model.adapters.active), backend
        self.context, vocabulary = model.config.context, model.config.vocab_size
        self._allowed = State((vocabulary,))
        self.allow(np.ones(vocabulary) if allowed is None else allowed)
        self._draw = partial(draw_tokens, allowed=self._allowed, sampler=sampler)
        self._use_cache = use_cache
        self._decoders: dict[int, Decoder] = {}  # by their rows, the last used last
        self._probes = Plans(backend)
        self._turn = asyncio.Lock()
        self._burst: dict[int, int] = defaultdict(lambda: 2)  # tokens, by the rows

    def allow(self, allowed: Array) -> None:
        """Say which ids may be drawn. Those past the end of `allowed` never are."""
        if len(allowed) > self._allowed.size or not np.any(allowed):
            raise ChalkError(f"The tokeniser does not fit this model, which has {self._allowed.size} tokens.")
        self._permitted = np.pad(np.asarray(allowed, bool), (0, self._allowed.size - len(allowed)))
        self._allowed.write(self._permitted)

    def close(self) -> None:
        self._probes.close()
        while self._decoders:
            self._decoders.popitem()[1].plans.close()

    @cached_property
    def _cache(self) -> Cache | None:
        if not self._use_cache:
            return None
        graph = graph_of(lambda ids: {"ids": ids, "logits": self.model.logits(ids)}, ids=(1, self.context))
        try:
            return Cache(*map(Tensor, graph.outputs.values()))
        except MixesPositionsError:
            return None

    @property
    def cached(self) -> bool:
        """False if the whole window is computed for each token, as it must be if the model mixes positions itself."""
        return self._cache is not None

    async def generate(
        self, prompt: Ids, sampling: Sampling, stop_ids: Collection[int] = (), drawn: Sequence[int] = ()
    ) -> AsyncIterator[list[int]]:
        """Yields the new ids, several at a time. A stop id ends the text and is not yielded.

        To go on with a text, give the ids `drawn` so far. They count towards `max_tokens`, and with a seed the text
        is the same however often it was stopped.
        """
        table = sampling.table()[None, len(drawn) :]
        async for (ids,) in self._bursts([self.window(prompt, drawn)], table, [stop_ids]):
            if ids := ids[:-1] if ids[-1] in stop_ids else ids:
                yield ids

    async def generate_batch(
        self,
        prompts: Sequence[Ids],
        sampling: Sampling,
        stop_ids: Collection[int] | Sequence[Collection[int]] = (),
        seeds: Sequence[int] | None = None,
        keep_stop: bool = False,
        room: int = 0,
    ) -> list[list[int]]:
        """The new ids for each prompt, drawn side by side. Each row is what `generate` gives with that row's seed.

        The seeds count up from that of `sampling` unless they are given. The stop ids are the same for all rows, or a
        collection for each. With `keep_stop`, a row that a stop id ended has that id as its last.
        Batches that all fit in the same `room`, in tokens a row, share their plans.
        """
        count, first = len(prompts), sampling.seed
        by_row: Any = stop_ids if any(isinstance(each, Collection) for each in stop_ids) else [stop_ids] * count
        counted = [None if first is None else (first + row) % 2**32 for row in range(count)]
        row_seeds = counted if seeds is None else [int(seed) for seed in seeds]
        if not len(by_row) == len(row_seeds) == count:
            raise ChalkError(f"There are {count} prompts, so give as many seeds and collections of stop ids, or none.")
        windows, texts = [self.window(prompt) for prompt in prompts], [list[int]() for _ in prompts]
        rows = self._rows_for(count, max(room, max(map(len, windows), default=0) + sampling.max_tokens - 1))
        if room:
            async with self._turn:
                self._decoder(rows, room, 1)
        for at in range(0, count, rows):
            part = slice(at, at + rows)
            tables = np.array([replace(sampling, seed=seed).table() for seed in row_seeds[part]])
            async for burst in self._bursts(windows[part], tables, by_row[part], rows):
                for text, ids in zip(texts[part], burst, strict=True):
                    text += ids
        pairs = zip(texts, by_row, strict=True)
        return [text[:-1] if text and text[-1] in stops and not keep_stop else text for text, stops in pairs]

    async def _bursts(
        self, windows: list[list[int]], tables: Array, stop_ids: Sequence[Collection[int]], rows: int = 1
    ) -> AsyncIterator[list[list[int]]]:
        """Each time, the further ids of each window, up to and with a stop id. `tables` is (windows, tokens, 4)."""
        growing, me = dict(enumerate(windows)), object()
        tables = tables[np.arange(rows) % len(windows)]
        while growing and (left := tables.shape[1]):
            growing = {row: slide(window, self.context) for row, window in growing.items()}
            longest = max(map(len, growing.values()))
            count = min(self._burst[rows], left, self.context + 1 - longest)
            async with self._turn:
                decoder = self._decoder(rows, longest, min(left, LOOK_AHEAD) if rows > 1 else count)
                started = time.perf_counter()
                tokens = await decoder.draw([growing.get(row, [0]) for row in range(rows)], tables[:, :count], me)
            fitting = (BURST_SECONDS + 2 * self.backend.latency) * count / max(time.perf_counter() - started, 1e-4)
            self._burst[rows] = int(np.clip(fitting, 1, min(4 * self._burst[rows], 64)))
            burst: list[list[int]] = [[] for _ in windows]
            for row in list(growing):
                if not all(0 <= token < len(self._permitted) and self._permitted[int(token)] for token in tokens[row]):
                    raise ChalkError(_NOT_NUMBERS)
                ids = [int(token) for token in tokens[row]]
                stop = next((n for n, token in enumerate(ids) if token in stop_ids[row]), count)
                burst[row], growing[row] = ids[: stop + 1], growing[row] + ids
                if stop < count:
                    del growing[row]
            yield burst
            tables = tables[:, count:]

    def _rows_for(self, count: int, length: int) -> int:
        """How many of so many texts to draw at once: a power of two whose cache leaves most of the memory free."""
        if self._cache is None:
            return 1
        row_bytes = 4 * sum(map(math.prod, self._cache.shapes(1, min(power_of_two(length), self.context))))
        fitting = max(self.backend.memory_limit // 4 // max(row_bytes, 1), 1)
        return min(power_of_two(count), power_of_two(fitting + 1) // 2, MOST_ROWS)

    def _decoder(self, rows: int, length: int, count: int) -> Decoder:
        """One with room to draw `count` tokens after `length`. Its room only grows, so it is seldom compiled again."""
        needed = min(length + count - 1, self.context)
        decoder = self._decoders.pop(rows, None)
        if decoder is None or decoder.capacity < needed:
            if decoder is not None:
                decoder.plans.close()
            capacity = min(power_of_two(max(needed, LEAST_CAPACITY if rows == 1 else CHUNK)), self.context)
            capacity = self._length_for(needed) if self._cache is None else capacity
            decoder = Decoder(self.model, self.backend, self._cache, self._draw, rows, capacity)
        self._decoders[rows] = decoder
        for oldest in list(self._decoders)[:-MOST_DECODERS]:
            self._decoders.pop(oldest).plans.close()
        return decoder

    def _length_for(self, count: int) -> int:
        """The window to trace for so many tokens.

        Only our own GPT is known to give the same in a shorter one, but no model could be traced whole in a long one.
        """
        if self.context <= (SHORT_CONTEXT if type(self.model) is GPT else LONG_CONTEXT):
            return self.context
        return min(power_of_two(max(count, 32)), self.context)

    async def next_log_probabilities(self, prompt: Ids, texts: Sequence[Sequence[int]], asker: object = None) -> Array:
        """(texts, vocabulary): for the token after the prompt and each text; minus infinity if it may not be drawn.

        A text reuses what the cache holds of the one before it. With the same `asker` as last time, it does so even if
        the weights have changed.
        """
        asker = asker or object()
        async with self._turn:
            windows = [self.window(prompt, text) for text in texts]
            decoder = self._decoder(1, max(map(len, windows)), 1)
            queued = [await decoder.read(window, asker) for window in windows]
            logits = np.array([(await results)["logits"][-1] for results in queued], np.float64)
        if not np.isfinite(logits).all():
            raise ChalkError(_NOT_NUMBERS)
        logits[:, ~self._permitted] = -np.inf
        logits -= logits.max(1, keepdims=True)
        logs: Array = logits - np.log(np.exp(logits).sum(1, keepdims=True))
        return logs

    async def logits(self, ids: Ids) -> Array:
        """(tokens, vocabulary): the logits after each of the last `context` ids."""
        recent = self.window(ids)
        logits: Array = (await self._probe("logits", lambda logits: {"logits": logits}, recent))["logits"][
            : len(recent)
        ]
        if not np.isfinite(logits).all():
            raise ChalkError(_NOT_NUMBERS)
        return logits

    async def details(
        self, prompt: Ids, drawn: Sequence[int], sampling: Sampling | None = None, first: int = 0
    ) -> list[TokenDetail]:
        """Of each token drawn, from `first` on. With the seeded `sampling` that drew them, their random numbers too."""
        self.window(prompt, drawn)
        draws, choices = iter(sampling.draws()[first:] if sampling else ()), int(self._permitted.sum())
        graph, found = partial(probes.details, allowed=self._allowed), []
        for window, tokens in stretches(self.window(prompt, drawn[:first]), drawn[first:], self.context):
            text = window + tokens
            results = await self._probe("details", graph, text[:-1], targets=text[1:])
            losses, entropies = (results[name][len(window) - 1 :].tolist() for name in ("loss", "entropy"))
            for token, loss, entropy in zip(tokens, losses, entropies, strict=False):
                found.append(TokenDetail.of(token, loss, entropy, choices, next(draws, None)))
        return found

    async def embed(self, texts: Sequence[Ids]) -> Array:
        """(texts, width): the mean of the model's last hidden states over each text's last `context` tokens."""
        graph, vectors = partial(probes.embedding, model=self.model), []
        for window in [self.window(text) for text in texts]:
            vectors.append((await self._probe("embedding", graph, window, mask=[1] * len(window)))["embedding"])
        return np.array(vectors, np.float32)

    def window(self, prompt: Ids, drawn: Sequence[int] = ()) -> list[int]:
        """The ids from which the next token would be drawn."""
        recent = [int(token) for token in prompt[-self.context :]]
        if not recent or not all(0 <= token < self._allowed.size for token in [*recent, *drawn]):
            raise ChalkError(f"The model needs at least one token, and ids from 0 to {self._allowed.size - 1}.")
        return window_after(recent, drawn, self.context)

    @asynccontextmanager
    async def plan(
        self, name: str, make: Callable[..., Results], count: int, **shapes: Shape
    ) -> AsyncIterator[tuple[Program, int]]:
        """A kept plan for a `time` that holds `count` tokens, and that time. A size of -1 in a shape stands for it.

        `make` takes the logits (time, vocabulary) and an input of each shape. The plan is also fed "ids", (1, time).
        """
        async with self._turn:
            length = self._length_for(count)
            shapes = {key: tuple(length if n == -1 else n for n in shape) for key, shape in shapes.items()}

            def traced(ids: Tensor, **inputs: Tensor) -> Results:
                return make(self.model.logits(ids)[0], **inputs)

            yield await self._probes.get(f"{name} {length}", traced, ids=(1, length), **shapes), length

    async def _probe(
        self, name: str, make: Callable[..., Results], ids: list[int], **feeds: Sequence[float]
    ) -> dict[str, Array]:
        async with self.plan(name, make, len(ids), **dict.fromkeys(feeds, (-1,))) as (program, length):
            given = {key: padded(values, length) for key, values in feeds.items()}
            return await program.once(ids=padded(ids, length)[None], **given)
