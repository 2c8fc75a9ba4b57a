"""torch.nn.utils.rnn: batches of sequences whose lengths differ, padded or packed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from chalklm.graph import Array
from chalklm.torch.errors import missing_from
from chalklm.torch.functions.shaping import cat, stack
from chalklm.torch.handle import Tensor, array_of, from_array

__getattr__ = missing_from("torch.nn.utils.rnn")


class PackedSequence(NamedTuple):
    data: Tensor  # (tokens, ...): every sequence's first token, longest sequence first, then the second tokens
    batch_sizes: Tensor  # (time,): how many sequences reach each place
    sorted_indices: Tensor | None = None
    unsorted_indices: Tensor | None = None

    def to(self, *given: Any, **named: Any) -> Self:
        return self._replace(data=self.data.to(*given, **named))


def places_of(sequence: PackedSequence) -> tuple[Array, Array]:
    """Each token's time and row in the padded batch."""
    sizes = array_of(sequence.batch_sizes)
    times, ranks = np.nonzero(np.arange(sizes[0]) < sizes[:, None])
    return times, ranks if sequence.sorted_indices is None else array_of(sequence.sorted_indices)[ranks]


def pad_sequence(
    sequences: Sequence[Tensor], batch_first: bool = False, padding_value: float = 0.0, padding_side: str = "right"
) -> Tensor:
    longest, order = max(map(len, sequences)), {"right": 1, "left": -1}[padding_side]
    rows = [cat([x, x.new_full((longest - len(x), *x.shape[1:]), padding_value)][::order]) for x in sequences]
    return stack(rows, 0 if batch_first else 1)


def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    padded, lengths = input.transpose(0, 1) if batch_first else input, array_of(lengths).astype(np.int64)
    if lengths.shape != (padded.shape[1],) or not 0 < lengths.min() <= lengths.max() <= len(padded):
        raise RuntimeError(f"Expected {padded.shape[1]} lengths, each from 1 to {len(padded)}, but got {lengths}")
    if enforce_sorted and (np.diff(lengths) > 0).any():
        raise RuntimeError("`lengths` array must be sorted in decreasing order. Or pass `enforce_sorted=False`.")
    order = None if enforce_sorted else from_array(lengths).argsort(descending=True)
    sizes = from_array((lengths > np.arange(lengths.max())[:, None]).sum(1, np.int64))
    packed = PackedSequence(padded, sizes, order, None if order is None else order.argsort())
    return packed._replace(data=padded[places_of(packed)])


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    return pack_padded_sequence(pad_sequence(sequences), [len(x) for x in sequences], enforce_sorted=enforce_sorted)


def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: int | None = None
) -> tuple[Tensor, Tensor]:
    """Gives the lengths too."""
    longest, (times, rows) = len(sequence.batch_sizes), places_of(sequence)
    if total_length is not None and total_length < longest:
        raise ValueError(f"Expected total_length to be at least {longest}, the longest sequence's, not {total_length}")
    lengths = from_array(np.bincount(rows.astype(np.intp)).astype(np.int64))
    padded = sequence.data.new_full((total_length or longest, len(lengths), *sequence.data.shape[1:]), padding_value)
    padded[times, rows] = sequence.data
    return padded.transpose(0, 1) if batch_first else padded, lengths
