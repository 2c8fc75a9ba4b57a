"""Random numbers, the same as PyTorch draws on a CPU: the Mersenne Twister, and its ways of shaping the bits."""

from __future__ import annotations

import math
import secrets
from typing import Any, Self

import numpy as np

from chalklm.graph import Array
from chalklm.torch import dtypes
from chalklm.torch.engine.values import Varying
from chalklm.torch.handle import Tensor, array_of, from_array

CHUNK = 2**20  # numbers at a time, so that a large table needs little more memory than its own
DEFAULT_SEED = 67280421310721


class Generator:
    device = dtypes.CPU

    def __init__(self, device: Any = "cpu") -> None:
        self._bits = np.random.MT19937(0)
        self.manual_seed(DEFAULT_SEED)

    def manual_seed(self, seed: int) -> Self:
        self._seed, self._dropouts = int(seed) % 2**64, 0
        self._spare: float | None = None  # normal numbers come in pairs
        np.random.RandomState(self._bits).seed(self._seed % 2**32)
        return self

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(53))._seed

    def initial_seed(self) -> int:
        return self._seed

    def get_state(self) -> Tensor:
        state: Any = self._bits.state["state"]
        spare = np.float64(math.nan if self._spare is None else self._spare).view(np.uint64)
        words = np.array([self._seed, self._dropouts, spare, state["pos"], *state["key"].tolist()], np.uint64)
        return from_array(words.view(np.uint8))

    def set_state(self, new_state: Tensor) -> Self:
        if new_state.shape != (8 * 628,):
            raise RuntimeError("This is not the state of one of ChalkLM's generators. Use manual_seed.")
        words = array_of(new_state).copy().view(np.uint64)
        self._seed, self._dropouts, spare = int(words[0]), int(words[1]), float(words[2].view(np.float64))
        self._spare = None if math.isnan(spare) else spare
        self._bits.state = {
            "bit_generator": "MT19937",
            "state": {"key": words[4:].astype(np.uint32), "pos": int(words[3])},
        }
        return self

    def dropout_key(self) -> tuple[Varying, Varying]:
        """Dropout's masks are drawn on the device, and, as on a GPU in PyTorch, use none of these bits."""
        self._dropouts += 1
        return Varying((self._seed + (self._dropouts >> 24)) % 2**24), Varying(self._dropouts % 2**24)

    def words(self, count: int, wide: bool = False) -> Array:
        """Of 32 bits, or of 64."""
        words: Array = self._bits.random_raw(count * (1 + wide))
        return words[::2] << np.uint64(32) | words[1::2] if wide else words

    def uniform(self, count: int, kind: dtypes.dtype = dtypes.float32) -> Array:
        bits = np.finfo(kind.numpy).nmant + 1
        numbers: Array = np.empty(count, np.float64 if kind is dtypes.float64 else np.float32)
        for start in range(0, count, CHUNK):
            part = numbers[start : start + CHUNK]
            part[:] = self.words(part.size, bits > 32) & np.uint64(2**bits - 1)
        numbers *= 2.0**-bits
        return numbers

    def below(self, limit: int, count: int) -> Array:
        return (self.words(count, limit >= 2**28) % np.uint64(limit)).astype(np.int64)

    def normal(self, count: int, kind: dtypes.dtype = dtypes.float32) -> Array:
        """By Box and Muller's method, in blocks of 16 if there are so many. A last part block is drawn again whole."""
        if count < 16:
            return np.array([self._one_normal() for _ in range(count)])
        numbers = self.uniform(count, kind)
        for start in range(0, whole := count - count % 16, CHUNK):
            _make_normal(numbers[start : min(start + CHUNK, whole)])
        if count % 16:
            numbers[-16:] = self.uniform(16, kind)
            _make_normal(numbers[-16:])
        return numbers

    def _one_normal(self) -> float:
        number, self._spare = self._spare, None
        if number is None:
            turn, other = self.uniform(2, dtypes.float64).tolist()
            radius, angle = math.sqrt(-2 * math.log1p(-other)), 2 * math.pi * turn
            number, self._spare = radius * math.cos(angle), radius * math.sin(angle)
        return number

    def exponential(self, count: int) -> Array:
        numbers: Array = -np.log1p(-self.uniform(count, dtypes.float64))
        return numbers

    def order(self, count: int) -> Array:
        order, steps = list(range(count)), max(count - 1, 0)
        for at, further in enumerate((self.words(steps) % np.arange(count, 1, -1).astype(np.uint64)).tolist()):
            order[at], order[at + further] = order[at + further], order[at]
        return np.array(order, np.int64)


def _make_normal(uniform: Array) -> None:
    blocks = uniform.reshape(-1, 2, 8)
    radius, angle = np.sqrt(-2 * np.log(1 - blocks[:, 0])), blocks[:, 1] * (2 * math.pi)
    blocks[:, 0], blocks[:, 1] = radius * np.cos(angle), radius * np.sin(angle)


DEFAULT = Generator()
DEFAULT.seed()
