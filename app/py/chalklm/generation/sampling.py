"""How the next token is chosen."""

from dataclasses import dataclass

import numpy as np

from chalklm.checks import check_fields
from chalklm.graph import Array
from chalklm.ops import Tensor, feed, softmax, where
from chalklm.ops.sampling import sample
from chalklm.ops.sources import LARGEST

COLDEST = 1e-4  # a lower temperature always takes the likeliest token


@dataclass(frozen=True)
class Sampling:
    max_tokens: int = 200
    temperature: float = 0.8
    top_k: int | None = None  # None or 0 is the whole vocabulary
    top_p: float | None = None
    seed: int | None = None  # None is a different text each time

    def __post_init__(self) -> None:
        check_fields(
            self, max_tokens=(0, 10**6), temperature=(0, 100), top_k=(0, 10**9), top_p=(0, 1), seed=(0, 2**32 - 1)
        )

    @property
    def greedy(self) -> bool:
        return self.temperature < COLDEST or self.top_k == 1 or self.top_p == 0

    def draws(self) -> list[float]:
        """Each token's random number, if they can be known again."""
        return [] if self.greedy or self.seed is None else self.table()[:, 2].tolist()

    def table(self) -> Array:
        """A row for each token to draw: top-k, top-p, its random number, and 1 / temperature."""
        top_p = 1.0 if self.top_p is None else self.top_p
        rows = np.empty((self.max_tokens, 4), np.float32)
        if self.greedy:
            rows[:] = 1, 1, 0, 1
        else:
            rows[:] = min(self.top_k or 2**24, 2**24), top_p, 0, 1 / self.temperature
            rows[:, 2] = np.random.RandomState(self.seed).randint(2**24, size=self.max_tokens) / 2**24
        return rows


def draw_token(logits: Tensor, allowed: Tensor) -> Tensor:
    """(vocabulary,) and (vocabulary,) give (1,). The feed "sampling" is one row of `Sampling.table`."""
    settings = feed("sampling", (4,))
    return sample(softmax(where(allowed, logits * settings[3], -LARGEST)), settings)
