"""Datasets, and ways of joining and splitting them."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

from chalklm.torch.generator import DEFAULT, Generator
from chalklm.torch.handle import Tensor

__all__ = ["ConcatDataset", "Dataset", "IterableDataset", "Subset", "TensorDataset", "random_split"]
Item = TypeVar("Item")


class Dataset(Generic[Item]):
    def __getitem__(self, index: Any) -> Item:
        raise NotImplementedError("Subclasses of Dataset should implement __getitem__.")

    def __add__(self, other: Dataset[Item]) -> ConcatDataset:
        return ConcatDataset([self, other])


class IterableDataset(Dataset[Item]):
    pass


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    def __init__(self, *tensors: Tensor) -> None:
        if len(set(map(len, tensors))) > 1:
            raise AssertionError("Size mismatch between tensors")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


class Subset(Dataset[Any]):
    def __init__(self, dataset: Any, indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, index: Any) -> Any:
        return self.dataset[[self.indices[n] for n in index] if isinstance(index, list) else self.indices[index]]

    def __len__(self) -> int:
        return len(self.indices)


class ConcatDataset(Dataset[Any]):
    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        self._starts = [0, *itertools.accumulate(map(len, self.datasets))]

    def __getitem__(self, index: int) -> Any:
        index = range(len(self))[index]
        which = bisect.bisect_right(self._starts, index) - 1
        return self.datasets[which][index - self._starts[which]]

    def __len__(self) -> int:
        return self._starts[-1]


def random_split(dataset: Any, lengths: Sequence[float], generator: Generator = DEFAULT) -> list[Subset]:
    """The lengths may be shares that add up to 1."""
    counts = [int(n) for n in lengths]
    if math.isclose(sum(lengths), 1):
        counts = [math.floor(len(dataset) * share) for share in lengths]
        for n in range(len(dataset) - sum(counts)):
            counts[n % len(counts)] += 1
    if sum(counts) != len(dataset):
        raise ValueError("Sum of input lengths does not equal the length of the input dataset!")
    order = generator.order(len(dataset)).tolist()
    return [Subset(dataset, order[a:b]) for a, b in itertools.pairwise([0, *itertools.accumulate(counts)])]
