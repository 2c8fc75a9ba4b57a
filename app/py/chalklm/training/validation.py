"""Scores a model on the held-out text."""

import asyncio
import math
from collections.abc import Awaitable

import numpy as np

from chalklm.backends import Backend, Program
from chalklm.data import Split
from chalklm.graph import Array, Graph, tracing
from chalklm.models import LanguageModel
from chalklm.ops import State, Tensor, concat, cross_entropy, feed, make_graph, pick, where
from chalklm.training.batches import scoring_windows
from chalklm.training.history import Score


def first_choice(logits: Tensor, targets: Tensor) -> Tensor:
    """1 where no token scores higher than the target."""
    return pick(logits, targets) >= logits.max(-1)


def scoring_graph(model: LanguageModel, rows: int, window: int, total: State) -> Graph:
    """Gives `sums`: the loss and the right answers over the targets that `counts` marks. `total` adds up the loss."""
    with tracing(fresh=True):
        tokens, counts = feed("tokens", (rows, window + 1)), feed("counts", (rows, window))
        logits, targets = model.logits(tokens[:, :-1]), tokens[:, 1:]
        measures = cross_entropy(logits, targets), first_choice(logits, targets)
        loss, right = ((measure * counts).sum().reshape(1) for measure in measures)
        return make_graph({"sums": concat([loss, right])}, {total: where(feed("later", (1,)), total, 0.0) + loss})


class Validator:
    def __init__(self, split: Split, window: int, byte_lengths: Array | None) -> None:
        self.split, self.window, self.byte_lengths = split, window, byte_lengths
        self.possible = len(split.tokens) > 1
        self.total = State((1,))  # the summed loss of the latest scoring, which stays on the device
        self.program: Program | None = None
        self._rows = 0

    async def prepare(self, backend: Backend, graph: Graph) -> None:
        self.program, self._rows = await backend.compile(graph), graph.inputs["tokens"].shape[0]

    def close(self) -> None:
        if self.program is not None:
            self.program.close()
        self.program = None

    def queue(self, most_windows: int | None) -> Awaitable[Score]:
        """Score all the text, or an even spread of so many windows of it."""
        assert self.program is not None
        tokens, counts = scoring_windows(self.split, self.window, self._rows, most_windows)
        later = np.arange(len(tokens))[:, None] > 0
        results = self.program.run({"tokens": tokens, "counts": counts, "later": later}, len(tokens))
        size = 0 if self.byte_lengths is None else int(self.byte_lengths[tokens[..., 1:][counts]].sum())

        async def score() -> Score:
            loss, right = (await results)["sums"].sum(0, dtype=np.float64).tolist()
            targets = max(int(counts.sum()), 1)
            return Score(loss / targets, right / targets, loss / math.log(2) / size if size else None)

        return asyncio.ensure_future(score())
