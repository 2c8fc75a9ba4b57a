"""What dpo.py learns from: pairs of answers to one question, of which one was chosen and the other rejected."""

from collections.abc import Callable

from chalklm.graph import Array
from chalklm.ops import Tensor
from chalklm.training.exchanges import Exchange, Order, as_batch
from chalklm.training.settings import TrainSettings


class Pairs:
    """`reference(ids)` gives the logits of the model as it was when the run began."""

    def __init__(
        self, rows: list[Exchange], window: int, settings: TrainSettings, reference: Callable[[Tensor], Tensor]
    ) -> None:
        self.reference = reference
        self._rows, self._window = rows, window  # each chosen answer is followed by its rejected one
        self._order = Order(len(rows) // 2, settings.batch, settings.seed)

    def batch(self, step: int) -> tuple[Array, Array, Array]:
        """Inputs, targets and mask, each (pairs, 2, time), with the chosen answer first. The mask is 1 on answers."""
        rows = []
        for n in self._order.at(step):
            pair = self._rows[2 * n : 2 * n + 2]
            # What is too long loses the start of its question, down to half the window, and then its answers' ends.
            room = max(self._window + 1 - max(len(row.ids) for row in pair), (self._window + 1) // 2)
            rows += [(row.prompt[-room:], row.ids) for row in pair]
        inputs, targets, mask = (x.reshape(-1, 2, self._window) for x in as_batch(rows, self._window))
        return inputs, targets, mask
