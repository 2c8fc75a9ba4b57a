"""Applies BPE merges to many words at once. It knows ids only, so any alphabet can use it."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from chalklm.tokenisers.base import Ids
from chalklm.tokenisers.words import Words

REMEMBERED_WORDS = 500_000
CAREFUL_ROUNDS = 2000  # far more than any real word needs; past this, a huge one merges its like pairs all at once

# Words to their ids before any merge, end to end, and how many ids each word has.
Speller = Callable[[Sequence[str]], tuple[Ids, Ids]]


def without_overlaps(overlapping: NDArray[np.bool_]) -> NDArray[np.bool_] | slice:
    """Which matches to merge, given which of them overlap the next. "aaaa" has three, and merges the outer two."""
    if not overlapping.any():
        return slice(None)
    index = np.arange(len(overlapping) + 1)
    kept: NDArray[np.bool_] = (index - np.maximum.accumulate(index * np.append(True, ~overlapping))) % 2 == 0
    return kept


class Merger:
    """Within each word, merges the pair that was learned first, until no learned pair is left."""

    def __init__(self, merges: Iterable[tuple[int, int, int]], spell: Speller) -> None:
        """`merges` are (left id, right id, merged id), in the order learned."""
        table = np.array(list(merges), np.int64).reshape(-1, 3)
        keys = table[:, 0] << 32 | table[:, 1]
        order = np.argsort(keys, kind="stable")
        self._no_rank = len(table)
        self._keys = np.append(keys[order], np.iinfo(np.int64).max)
        self._ranks = np.append(order, self._no_rank).astype(np.int32)
        self._merged = table[:, 2].astype(np.int32)
        # Merges whose result an earlier merge can use. Ours have none; those converted from other tools' ranks do.
        first_use = np.full(table.max(initial=0) + 1, self._no_rank)
        np.minimum.at(first_use, table[:, :2].ravel(), np.arange(len(table)).repeat(2))
        self._one_at_a_time = first_use[self._merged] < np.arange(len(table))
        self._spell = spell
        self._forget()

    def _forget(self) -> None:
        """Word n's ids are `_ids[_edges[n] : _edges[n + 1]]`."""
        self._words = Words()
        self._ids = np.empty(0, np.int32)
        self._edges = np.zeros(1, np.intp)

    def encode(self, texts: Sequence[Sequence[str]]) -> tuple[Ids, Ids]:
        """Texts already cut into words, to their ids end to end and how many belong to each."""
        if len(self._words) > REMEMBERED_WORDS:
            self._forget()
        numbers = self._words.number(texts)
        if new := self._words.since(len(self._edges) - 1):
            try:
                ids, lengths = self.merge(*self._spell(new))
            except BaseException:
                self._forget()
                raise
            self._edges = np.append(self._edges, len(self._ids) + np.cumsum(lengths))
            self._ids = np.append(self._ids, ids)
        starts = self._edges[numbers]
        sizes = self._edges[numbers + 1] - starts
        edges = np.append(0, np.cumsum(sizes))  # of the words in the result
        ids = self._ids[np.repeat(starts - edges[:-1], sizes) + np.arange(edges[-1])]
        return ids, np.diff(edges[np.cumsum([0, *map(len, texts)])]).astype(np.int32)

    def merge(self, ids: Ids, lengths: Ids) -> tuple[Ids, Ids]:
        """Each round makes one merge in every word that still has one, and sets the other words aside."""
        word = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        ids = ids.astype(np.int32)
        ranks = self._rank(ids, word, np.arange(len(ids)))  # of the pair that begins at each place
        finished_ids, finished_words = [ids[:0]], [word[:0]]
        rounds = 0
        while len(ids):
            firsts = np.flatnonzero(np.diff(word, prepend=-1))
            best = np.repeat(np.minimum.reduceat(ranks, firsts), np.diff(firsts, append=len(ids)))
            going = best != self._no_rank
            finished_ids.append(ids[~going])
            finished_words.append(word[~going])
            at = np.flatnonzero(going & (ranks == best))
            at = at[without_overlaps(at[1:] == at[:-1] + 1)]
            if (careful := self._one_at_a_time[ranks[at]]).any() and (rounds := rounds + 1) < CAREFUL_ROUNDS:
                at = at[~careful | (np.diff(word[at], prepend=-1) != 0)]
            ids[at] = self._merged[ranks[at]]
            ranks[at] = -1
            going[at + 1] = False
            ids, word, ranks = ids[going], word[going], ranks[going]
            at = np.flatnonzero(ranks < 0)
            changed = np.concatenate([at, at[at > 0] - 1])
            ranks[changed] = self._rank(ids, word, changed)
        word = np.concatenate(finished_words)
        ids = np.concatenate(finished_ids)[np.argsort(word, kind="stable")]
        return ids, np.bincount(word, minlength=len(lengths)).astype(np.int32)

    def _rank(self, ids: Ids, word: Ids, at: NDArray[np.intp]) -> Ids:
        after = np.minimum(at + 1, len(ids) - 1)
        keys = ids[at].astype(np.int64) << 32 | ids[after]
        found = np.searchsorted(self._keys, keys)
        known = (self._keys[found] == keys) & (word[at] == word[after]) & (after > at)
        return np.where(known, self._ranks[found], np.int32(self._no_rank))
