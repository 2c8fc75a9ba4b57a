"""Generates text on the device. The token drawn stays there to be the next input, and is read back in bursts."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from functools import partial

import numpy as np

from chalklm.backends import Backend, Program
from chalklm.errors import ChalkError
from chalklm.generation import probes
from chalklm.generation.decoder import Decoder, padded
from chalklm.generation.probes import TokenDetail
from chalklm.generation.sampling import Sampling
from chalklm.generation.window import slide, stretches, window_after
from chalklm.graph import Array, Graph
from chalklm.models import LanguageModel
from chalklm.ops import State, Tensor, feed

BURST_SECONDS = 0.04
LONGEST_REREAD = 16  # tokens; past this it is quicker to encode the whole window at once
_NOT_NUMBERS = "The model's scores are not numbers, so its weights are damaged. Train it again with a lower rate."

Ids = Sequence[int] | Array


class Generator:
    """Keep one for a model: its plans are compiled once, and always use the model's current weights and adapter.

    When the window is full, its newer half is encoded afresh and generation goes on from there.
    """

    def __init__(
        self, model: LanguageModel, backend: Backend, allowed: Array | None = None, *, use_cache: bool = True
    ) -> None:
        self.model, self.backend, self.use_cache = model, backend, use_cache
        self.context, vocabulary = model.config.context, model.config.vocab_size
        self._allowed = State((vocabulary,))
        self.allow(np.ones(vocabulary) if allowed is None else allowed)
        self._decoder = Decoder(model, backend, self._allowed, use_cache)
        self._turn = asyncio.Lock()
        self._holder: object = None  # the generation whose window is on the device
        self._held: list[int] = []  # that window, for `next_log_probabilities`
        self._burst = 2

    def allow(self, allowed: Array) -> None:
        """Say which ids may be drawn. Those past the end of `allowed` never are."""
        if len(allowed) > self._allowed.size or not np.any(allowed):
            raise ChalkError(f"The tokeniser does not fit this model, which has {self._allowed.size} tokens.")
        self._permitted = np.pad(np.asarray(allowed, bool), (0, self._allowed.size - len(allowed)))
        self._allowed.write(self._permitted)

    def close(self) -> None:
        self._decoder.close()
        self._holder = None

    @property
    def cached(self) -> bool:
        """False if the whole window is computed for each token, as it must be if the model mixes positions itself."""
        return self._decoder.cache is not None

    async def generate(
        self, prompt: Ids, sampling: Sampling, stop_ids: Collection[int] = (), drawn: Sequence[int] = ()
    ) -> AsyncIterator[list[int]]:
        """Yields the new ids, several at a time. A stop id ends the text and is not yielded.

        To go on with a text, give the ids `drawn` so far. They count towards `max_tokens`, and with a seed the text
        is the same however often it was stopped.
        """
        window, table, me = self.window(prompt, drawn), sampling.table()[len(drawn) :], object()
        while len(table):
            if len(window) > self.context:
                window, me = slide(window, self.context), object()
            count = min(self._burst, len(table), self.context + 1 - len(window))
            async with self._turn:
                decoder = self._current()
                if self._holder is not me:
                    await decoder.load(window)
                    self._holder = me
                results = await decoder.draw(len(window) - 1, table[:count])
                started = time.perf_counter()
                tokens = (await results)["token"][:, 0]
            fitting = (BURST_SECONDS + 2 * self.backend.latency) * count / max(time.perf_counter() - started, 1e-4)
            self._burst = int(np.clip(fitting, 1, min(4 * self._burst, 64)))
            if not all(0 <= token < len(self._permitted) and self._permitted[int(token)] for token in tokens):
                raise ChalkError(_NOT_NUMBERS)
            ids = [int(token) for token in tokens]
            kept = next((n for n, token in enumerate(ids) if token in stop_ids), count)
            if kept:
                yield ids[:kept]
            if kept < count:
                return
            window, table = window + ids, table[count:]

    async def next_log_probabilities(self, prompt: Ids, texts: Sequence[Sequence[int]], asker: object = None) -> Array:
        """(texts, vocabulary): for the token after the prompt and each text; minus infinity if it may not be drawn.

        A text reuses what the cache holds of the one before it, also from the last call if `asker` is the same.
        """
        queued, asker = [], asker or object()
        async with self._turn:
            decoder = self._current()
            for window in [self.window(prompt, text) for text in texts]:
                held = self._held if self._holder is asker else None
                pairs = enumerate(zip(held or (), window[:-1], strict=False))
                same = next((n for n, (old, new) in pairs if old != new), min(len(held or ()), len(window) - 1))
                if held is None or len(window) - same > (LONGEST_REREAD if self.cached else 0):
                    await decoder.load(window)
                    same = len(window) - 1
                queued.append(await decoder.read(same, window[same:]))
                self._holder, self._held = asker, window
            logits = np.array([(await results)["logits"][-1] for results in queued], np.float64)
        if not np.isfinite(logits).all():
            raise ChalkError(_NOT_NUMBERS)
        logits[:, ~self._permitted] = -np.inf
        logits -= logits.max(1, keepdims=True)
        logs: Array = logits - np.log(np.exp(logits).sum(1, keepdims=True))
        return logs

    async def logits(self, ids: Ids) -> Array:
        """(tokens, vocabulary): the scores after each of the last `context` ids."""
        recent = self.window(ids)
        logits: Array = (await self._probe("logits", probes.logits_graph, recent))["logits"][: len(recent)]
        if not np.isfinite(logits).all():
            raise ChalkError(_NOT_NUMBERS)
        return logits

    async def details(
        self, prompt: Ids, drawn: Sequence[int], sampling: Sampling | None = None, first: int = 0
    ) -> list[TokenDetail]:
        """Of each token drawn, from `first` on. With the seeded `sampling` that drew them, their random numbers too."""
        self.window(prompt, drawn)
        draws, choices = iter(sampling.draws()[first:] if sampling else ()), int(self._permitted.sum())
        graph, found = partial(probes.details_graph, allowed=self._allowed), []
        for window, tokens in stretches(self.window(prompt, drawn[:first]), drawn[first:], self.context):
            text = window + tokens
            results = await self._probe("details", graph, text[:-1], targets=text[1:])
            losses, entropies = (results[name][len(window) - 1 :].tolist() for name in ("loss", "entropy"))
            for token, loss, entropy in zip(tokens, losses, entropies, strict=False):
                found.append(TokenDetail.of(token, loss, entropy, choices, next(draws, None)))
        return found

    async def embed(self, texts: Sequence[Ids]) -> Array:
        """(texts, width): the mean of the model's last hidden states over each text's last `context` tokens."""
        graph, vectors = partial(probes.embedding_graph, model=self.model), []
        for window in [self.window(text) for text in texts]:
            shares = [1 / len(window)] * len(window)
            vectors.append((await self._probe("embedding", graph, window, shares=shares))["embedding"])
        return np.array(vectors, np.float32)

    def window(self, prompt: Ids, drawn: Sequence[int] = ()) -> list[int]:
        """The ids from which the next token would be drawn."""
        recent = [int(token) for token in prompt[-self.context :]]
        if not recent or not all(0 <= token < self._allowed.size for token in [*recent, *drawn]):
            raise ChalkError(f"The model needs at least one token, and ids from 0 to {self._allowed.size - 1}.")
        return window_after(recent, drawn, self.context)

    def _current(self) -> Decoder:
        if self._decoder.adapter is not self.model.adapters.active:
            self.close()
            self._decoder = Decoder(self.model, self.backend, self._allowed, self.use_cache)
        return self._decoder

    @asynccontextmanager
    async def plan(self, name: str, make: Callable[[Tensor], Graph], count: int) -> AsyncIterator[tuple[Program, int]]:
        """A kept plan that is made from the logits (time, vocabulary), and a `time` that holds `count` tokens.

        Its feed "ids" is (1, time).
        """
        async with self._turn:
            decoder = self._current()
            length = decoder.length_for(count)
            program = await decoder.program(
                f"{name} {length}", lambda: make(self.model.logits(feed("ids", (1, length)))[0])
            )
            yield program, length

    async def _probe(
        self, name: str, make: Callable[[Tensor], Graph], ids: list[int], **feeds: Sequence[float]
    ) -> dict[str, Array]:
        async with self.plan(name, make, len(ids)) as (program, length):
            given = {key: padded(values, length) for key, values in feeds.items()}
            return await program.once(ids=padded(ids, length)[None], **given)
