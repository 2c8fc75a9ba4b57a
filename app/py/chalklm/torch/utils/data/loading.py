"""Batches from a dataset, in the order that PyTorch would give for the same seed. There are no worker processes."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from chalklm.torch import dtypes
from chalklm.torch.functions.creation import as_tensor, tensor
from chalklm.torch.functions.drawing import multinomial
from chalklm.torch.functions.shaping import stack
from chalklm.torch.generator import DEFAULT, Generator
from chalklm.torch.handle import Tensor
from chalklm.torch.utils.data.datasets import IterableDataset

__all__ = [
    "BatchSampler",
    "DataLoader",
    "RandomSampler",
    "Sampler",
    "SequentialSampler",
    "SubsetRandomSampler",
    "WeightedRandomSampler",
    "default_collate",
    "get_worker_info",
]
Item = TypeVar("Item")


def _new_seed(generator: Generator | None) -> int:
    return int((generator or DEFAULT).below(2**63, 1)[0])


class Sampler(Generic[Item]):
    pass


class SequentialSampler(Sampler[int]):
    def __init__(self, data_source: Any) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    def __init__(
        self,
        data_source: Any,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Generator | None = None,
    ) -> None:
        self.data_source, self.replacement, self.generator = data_source, replacement, generator
        self.num_samples = len(data_source) if num_samples is None else num_samples
        if self.num_samples <= 0:
            raise ValueError(f"num_samples should be a positive integer value, but got num_samples={self.num_samples}")

    def __iter__(self) -> Iterator[int]:
        count, generator = len(self.data_source), self.generator or Generator().manual_seed(_new_seed(None))
        whole, rest = divmod(self.num_samples, 32 if self.replacement else count)
        for _ in range(whole):
            yield from (generator.below(count, 32) if self.replacement else generator.order(count)).tolist()
        yield from (generator.below(count, rest) if self.replacement else generator.order(count)[:rest]).tolist()

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    def __init__(self, indices: Sequence[int], generator: Generator | None = None) -> None:
        self.indices, self.generator = indices, generator or DEFAULT

    def __iter__(self) -> Iterator[int]:
        yield from (self.indices[n] for n in self.generator.order(len(self)).tolist())

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    def __init__(
        self, weights: Any, num_samples: int, replacement: bool = True, generator: Generator | None = None
    ) -> None:
        self.weights, self.num_samples = as_tensor(weights, dtypes.float64), num_samples
        self.replacement, self.generator = replacement, generator

    def __iter__(self) -> Iterator[int]:
        yield from multinomial(self.weights, self.num_samples, self.replacement, generator=self.generator).tolist()

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[Any]]):
    def __init__(self, sampler: Any, batch_size: int, drop_last: bool) -> None:
        if batch_size < 1:
            raise ValueError(f"batch_size should be a positive integer value, but got batch_size={batch_size}")
        self.sampler, self.batch_size, self.drop_last = sampler, batch_size, drop_last

    def __iter__(self) -> Iterator[list[Any]]:
        items = iter(self.sampler)
        while len(batch := list(itertools.islice(items, self.batch_size))) >= (
            self.batch_size if self.drop_last else 1
        ):
            yield batch

    def __len__(self) -> int:
        return (len(self.sampler) + (self.batch_size - 1) * (not self.drop_last)) // self.batch_size


def default_collate(batch: Sequence[Any]) -> Any:
    first = batch[0]
    if isinstance(first, Tensor | np.ndarray | np.generic):
        return stack([as_tensor(item) for item in batch])
    if isinstance(first, float | int):
        return tensor(batch, dtype=dtypes.float64 if isinstance(first, float) else None)
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, Mapping):
        return {key: default_collate([item[key] for item in batch]) for key in first}
    if not isinstance(first, Sequence):
        raise TypeError(f"default_collate: batch must contain tensors, numbers, dicts or lists; found {type(first)}")
    if len(set(map(len, batch))) > 1:
        raise RuntimeError("each element in list of batch should be of equal size")
    columns = [default_collate(column) for column in zip(*batch, strict=True)]
    return getattr(first, "_make", list)(columns)


def get_worker_info() -> None:
    return None


class DataLoader(Generic[Item]):
    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        *,
        generator: Generator | None = None,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
    ) -> None:
        self._streams = isinstance(dataset, IterableDataset)
        if shuffle and (sampler is not None or self._streams):
            raise ValueError("shuffle cannot be used with a sampler or an IterableDataset")
        if sampler is None and not self._streams:
            sampler = RandomSampler(dataset, generator=generator) if shuffle else SequentialSampler(dataset)
        self.dataset, self.sampler = dataset, dataset if self._streams else sampler
        if batch_sampler is None and batch_size is not None:
            batch_sampler = BatchSampler(self.sampler, batch_size, drop_last)
        self.batch_size, self.batch_sampler, self.drop_last = batch_size, batch_sampler, drop_last
        self.num_workers, self.generator = num_workers, generator
        self.collate_fn = collate_fn or ((lambda item: item) if batch_sampler is None else default_collate)

    def _keys(self) -> Any:
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def _fetch(self, key: Any) -> Any:
        if not self._streams:
            key = self.dataset[key] if self.batch_sampler is None else [self.dataset[n] for n in key]
        return self.collate_fn(key)

    def __iter__(self) -> Iterator[Any]:
        keys: Iterable[Any] = iter(self._keys())
        _new_seed(self.generator)  # PyTorch draws one for its workers, even if it has none
        return map(self._fetch, keys)

    def __len__(self) -> int:
        return len(self._keys())
