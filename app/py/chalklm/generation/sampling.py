"""How the next token is chosen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chalklm.checks import check_fields
from chalklm.graph import Array
from chalklm.graph.graph import ancestry
from chalklm.graph.kinds import POINTWISE
from chalklm.ops import Tensor, broadcast, softmax, stack, where
from chalklm.ops.sampling import sample_rows

Sampler = Callable[[Tensor, Tensor], Tensor]  # from logits and a temperature to probabilities
UNLIKELY = -1e9  # the logit of a token that may not be drawn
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
        """A row for each token to draw: top-k, top-p, its random number, and the temperature."""
        top_p = 1.0 if self.top_p is None else self.top_p
        rows = np.empty((self.max_tokens, 4), np.float32)
        if self.greedy:
            rows[:] = 1, 1, 0, 1
        else:
            rows[:] = min(self.top_k or 2**24, 2**24), top_p, 0, self.temperature
            rows[:, 2] = np.random.RandomState(self.seed).randint(2**24, size=self.max_tokens) / 2**24
        return rows


def plain_sampler(logits: Tensor, temperature: Tensor) -> Tensor:
    """For a model that has no run, and so no train.py."""
    return softmax(logits / temperature)


def draw_tokens(logits: Tensor, settings: Tensor, allowed: Tensor, sampler: Sampler) -> Tensor:
    """(rows, vocabulary) gives (rows,). Each row of `settings` is one of `Sampling.table`, all of one temperature."""
    logits, temperature = where(allowed, logits, UNLIKELY), settings[0, 3]
    probabilities = sampler(first := logits[0], temperature)
    plain = probabilities.node.op == "softmax"
    together = _for_all_rows(probabilities, first, logits)
    if together is None:
        together = stack([probabilities, *(sampler(logits[row], temperature) for row in range(1, logits.shape[0]))])
    return sample_rows(together if plain else together * allowed, settings)


def _for_all_rows(result: Tensor, row: Tensor, rows: Tensor) -> Tensor | None:
    """A sampler is written for one row. If its ops are simple ones, they can take all the rows at once."""
    new = {row.node: rows.node}
    for node in ancestry([result.node], after=row.node.serial):
        if not new.keys().isdisjoint(node.inputs):
            if node.op not in POINTWISE and node.op != "softmax":
                return None
            inputs = [new.get(source) or broadcast(Tensor(source), rows.shape).node for source in node.inputs]
            new[node] = node.with_inputs(inputs, rows.shape)
    return Tensor(new[result.node]) if result.node in new else None
