"""Gives each distinct word a number, so that the rest of the work can be done on arrays."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice
from operator import itemgetter

import numpy as np

from chalklm.tokenisers.base import Ids


class Words:
    def __init__(self, known: Iterable[str] = ()) -> None:
        numbers = count()
        self._numbers = defaultdict(numbers.__next__, zip(known, numbers, strict=False))

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, texts: Sequence[Sequence[str]]) -> Ids:
        """The number of every word of the texts, in order. A new word gets the next one."""
        words = texts[0] if len(texts) == 1 else list(chain.from_iterable(texts))
        # In Pyodide, itemgetter and array take a quarter of the time of map and fromiter.
        found = itemgetter(*words)(self._numbers) if len(words) > 1 else [self._numbers[word] for word in words]
        return np.frombuffer(array("I", found), np.int32)

    def since(self, first: int) -> list[str]:
        """The words from number `first` on."""
        return list(islice(reversed(self._numbers), len(self) - first))[::-1]
