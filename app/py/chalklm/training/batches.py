"""Which windows of the text each step sees. Nothing is remembered: a step and a seed say it all."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chalklm.data import Split
from chalklm.errors import ChalkError
from chalklm.graph import Array

AHEAD = 16  # batches that are cut at once


class Batches:
    """Each pass cuts the text into windows at a new offset, and visits them in a new order."""

    def __init__(self, split: Split, context: int, size: int, seed: int, skipped: int = 0) -> None:
        if len(split.tokens) <= context:
            raise ChalkError(
                f"The text gives {len(split.tokens)} tokens to train on, and a context of {context} needs more "
                "than that. Add more text, or choose a smaller context or model."
            )
        self.split, self.context, self.size, self.seed, self.skipped = split, context, size, seed, skipped
        self.tokens = split.tokens  # the whole training text
        self.last_start = len(split.tokens) - context - 1
        spaced = np.arange(max(self.last_start // context, 1)) * context
        self.places = spaced if split.starts is None else split.starts[split.starts <= self.last_start]
        self._pass: tuple[int, Array] = (-1, self.places)
        self._ahead: tuple[int, Array, Array | None] = (-AHEAD, self.places, None)

    def batch(self, step: int, length: int | None = None) -> tuple[Array, Array, Array | float]:
        """Inputs, targets and mask, each (batch, time). The targets are the inputs moved on by one token.

        The mask is 0 for a target that does not count, and averages 1. It is a plain 1 if all count.
        With a `length`, the texts are cut short.
        """
        if not 0 <= step - self._ahead[0] < AHEAD:
            self._ahead = step, *self._take(self.skipped + step * self.size, AHEAD * self.size)
        first, windows, masks = self._ahead
        rows = slice((step - first) * self.size, (step - first + 1) * self.size)
        length = self.context if length is None else min(length, self.context)
        inputs, targets = windows[rows, :length], windows[rows, 1 : length + 1]
        if masks is None:
            return inputs, targets, 1.0
        mask = masks[rows, :length]
        return inputs, targets, mask * np.float32(mask.size / max(int(mask.sum()), 1))

    def _order(self, number: int) -> Array:
        if self._pass[0] != number:
            chance = np.random.RandomState([self.seed, number])  # NumPy promises never to change this stream
            offset = chance.randint(self.last_start - self.places[-1] + 1) if self.split.starts is None else 0
            self._pass = number, chance.permutation(self.places) + offset
        return self._pass[1]

    def _take(self, position: int, count: int) -> tuple[Array, Array | None]:
        """`count` windows from `position` on: tokens (count, context + 1), and which targets count, if not all do."""
        size = len(self.places)
        position %= size << 31
        passes = range(position // size, (position + count - 1) // size + 1)
        starts = np.concatenate(
            [self._order(n)[max(position - n * size, 0) : position + count - n * size] for n in passes]
        )
        tokens, mask = self.split.tokens, self.split.mask
        windows = sliding_window_view(tokens, self.context + 1)[starts].astype(np.int32)
        return windows, None if mask is None else sliding_window_view(mask, self.context)[starts + 1]


def scoring_windows(split: Split, context: int, rows: int, most: int | None) -> tuple[Array, Array]:
    """Windows that predict each token once, or an even spread of `most` of them.

    Gives tokens (batches, rows, context + 1) and which targets count (batches, rows, context).
    """
    length = len(split.tokens)
    starts = np.arange(0, length - 1, context) if split.starts is None else split.starts
    if most is not None and len(starts) > most:
        starts = starts[np.linspace(0, len(starts) - 1, most).astype(np.int64)]
    starts = np.append(starts, np.full(-len(starts) % rows, length))
    places = starts[:, None] + np.arange(context + 1)
    counts = places[:, 1:] <= np.append(starts[1:], length).clip(max=length - 1)[:, None]  # up to the next window
    places = places.clip(max=length - 1)
    if split.mask is not None:
        counts &= split.mask[places[:, 1:]]
    return split.tokens[places].reshape(-1, rows, context + 1), counts.reshape(-1, rows, context)
