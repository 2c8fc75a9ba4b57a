"""The plans that read some rows of tokens and draw the next, and what they keep of those rows on the device."""

from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from chalklm.backends import Backend
from chalklm.backends.base import Arrays
from chalklm.generation.cache import Cache
from chalklm.generation.plans import Plans, Results
from chalklm.graph import Array
from chalklm.models import LanguageModel
from chalklm.ops import State, Tensor, arange, where
from chalklm.ops.context import within

Draw = Callable[[Tensor, Tensor], Tensor]  # from each row's logits and its row of `Sampling.table` to its token
CHUNK = 32  # tokens of a prompt that are read at a time, so that one plan serves every length
LONGEST_REREAD = 16  # tokens; past this it is quicker to read them in chunks than one by one


def padded(values: Sequence[float], length: int) -> Array:
    return np.pad(np.array(values, np.float32), (0, length - len(values)))


def _common(old: list[int], new: list[int]) -> int:
    """How many tokens they begin with alike."""
    if old[: len(new)] == new[: len(old)]:
        return min(len(old), len(new))
    return next(n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)


class Decoder:
    """For `rows` windows of up to `capacity` tokens. With no cache there is one row, which is read whole each time.

    An `asker` is any object that stands for one piece of work. While it stays the same, what has been read is trusted
    even if the weights change.
    """

    def __init__(
        self, model: LanguageModel, backend: Backend, cache: Cache | None, draw: Draw, rows: int, capacity: int
    ) -> None:
        self.model, self.cache, self.rows, self.capacity, self._draw_from = model, cache, rows, capacity, draw
        self.plans = Plans(backend)
        self._chunk = min(CHUNK if backend.software or rows > 1 else 4 * CHUNK, capacity)
        with within(stream=None):  # or a run whose loop is at work would save them as its own
            self._stores = [State(shape) for shape in cache.shapes(rows, capacity)] if cache else []
            self._window = State((1, capacity))  # only where there is no cache
            self._tokens = State((rows,))  # the latest, which the model has yet to read
        self._held: list[list[int]] = [[] for _ in range(rows)]  # the tokens whose keys and values are in the stores
        self._asker: object = None
        self._changes = 0  # of the weights, when the first of those tokens was read

    async def draw(self, windows: list[list[int]], tables: Array, asker: object) -> Array:
        """(rows, count) tokens to follow the windows. `tables` is (rows, count, 4), a part of `Sampling.table` each."""
        await self._load([window[:-1] for window in windows], asker)
        program = await self.plans.get("draw", self._draw, position=(self.rows,), sampling=(self.rows, 4))
        self._tokens.variable.write([window[-1] for window in windows])
        count = tables.shape[1]
        positions = np.arange(count)[:, None] + [len(window) - 1 for window in windows]
        results = await program.run({"position": positions, "sampling": tables.swapaxes(0, 1)}, count)
        tokens = results["token"].T
        self._held = [window + row[:-1] for window, row in zip(windows, tokens.tolist(), strict=True)]
        return tokens

    async def read(self, window: list[int], asker: object) -> Awaitable[Arrays]:
        """Queue the reading of the one row's window. The last of the `logits` are for the token after it."""
        start = self._known([window[:-1]], asker)[0]
        if len(window) - start > (LONGEST_REREAD if self.cache else 0):
            start = len(window) - 1
        await self._load([window[:start]], asker)
        program = await self.plans.get("read", self._read, token=(1,), position=(1,))
        self._held = [window]
        feeds = {"position": np.arange(start, len(window))[:, None], "token": np.array(window[start:])[:, None]}
        return program.run(feeds, len(window) - start)

    def _known(self, texts: list[list[int]], asker: object) -> list[int]:
        """How much of each text need not be read again."""
        if asker is not self._asker and self.cache:
            changes = sum(weight.changes for weight in self.cache.weights)
            self._held = self._held if changes == self._changes else [[] for _ in texts]
            self._asker, self._changes = asker, changes
        return [_common(held, text) for held, text in zip(self._held, texts, strict=True)]

    async def _load(self, texts: list[list[int]], asker: object) -> None:
        missing = [known for known, text in zip(self._known(texts, asker), texts, strict=True) if known < len(text)]
        if self.cache is None:
            self._window.variable.write(padded(texts[0], self.capacity)[None])
        elif missing and self._stores:
            chunk, table = self._chunk, np.array([padded(text, self.capacity) for text in texts])
            self._held = [[] for _ in texts]  # in case this is broken off
            for start in range(min(missing), max(map(len, texts)), chunk):
                start = min(start, self.capacity - chunk)
                program = await self.plans.get("fill", self._fill, tokens=(self.rows, chunk), start=(self.rows,))
                done = program.run(
                    {"tokens": table[None, :, start : start + chunk], "start": np.full((1, self.rows), start)}
                )
                if self.plans.backend.software:  # a processor takes long, and other work should get its turns
                    await done
        self._held = texts

    def _advance(self, token: Tensor, position: Tensor) -> Tensor:
        """(rows,) and (rows,) give the logits, (rows, vocabulary)."""
        if self.cache is not None:
            return self.cache.advance(token[:, None], position, self._stores)[:, 0]
        window = where(arange(self.capacity) == position, token, self._window)
        self._window.assign(window)
        return self.model.logits(window)[0][position]

    def _fill(self, tokens: Tensor, start: Tensor) -> None:
        assert self.cache is not None
        self.cache.advance(tokens, start, self._stores)

    def _read(self, token: Tensor, position: Tensor) -> Results:
        return {"logits": self._advance(token, position)[0]}

    def _draw(self, position: Tensor, sampling: Tensor) -> Results:
        tokens = self._draw_from(self._advance(self._tokens, position), sampling)
        self._tokens.assign(tokens)
        return {"token": tokens}
