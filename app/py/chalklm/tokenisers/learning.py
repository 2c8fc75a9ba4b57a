"""Learns BPE merges. Pairs are counted once, and after that only where a merge changes them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalklm.tokenisers.base import Ids
from chalklm.tokenisers.merging import without_overlaps

Places = NDArray[np.intp]
GAP = -1  # stands between words, and where a token has been merged into the one before
LEAST_COUNT = 2  # a pair seen once is no pattern
MOST_AT_ONCE = 32
FIRST_ROOM = 1 << 10


class Merge(NamedTuple):
    left: int
    right: int
    seen: int  # how often the pair stood in the text when it was chosen


def learn_merges(ids: Ids, lengths: Ids, counts: Ids, first_id: int) -> Iterator[Merge]:
    """Merges, the commonest pair first and the lowest ids on a tie, until no pair is seen twice.

    `ids` spells each distinct word once, end to end. `counts` says how often each word occurs.
    """
    text = _Text(ids, lengths, counts)
    while chosen := text.commonest():
        yield from chosen.values()
        text.merge(list(chosen), first_id)
        first_id += len(chosen)


class _Text:
    """The words as a linked list of tokens. Each distinct pair has a number; 0 is any that has a gap in it."""

    def __init__(self, ids: Ids, lengths: Ids, counts: Ids) -> None:
        # By place:
        self.tokens = np.insert(ids, np.append(0, np.cumsum(lengths)), GAP)
        self.weights = np.append(0, np.repeat(counts, lengths + 1)).astype(np.float64)
        self.after, self.before = np.arange(1, len(self.tokens) + 1), np.arange(-1, len(self.tokens) - 1)
        self.pairs = np.zeros(len(self.tokens), np.intp)  # the pair that begins here
        # By pair, in the first `made` entries:
        self.made = 1
        self.keys = np.zeros(FIRST_ROOM, np.int64)  # left << 32 | right
        self.counts = np.zeros(FIRST_ROOM)
        self.edges = np.zeros(FIRST_ROOM, np.intp)  # pair n was made at the places `listed[edges[n] : edges[n + 1]]`
        self.listed = np.empty(3 * len(self.tokens), np.intp)  # a merge takes a token away, and makes two pairs
        # A shortlist that holds every pair whose count is `floor` or more:
        self.near, self.floor = np.zeros(0, np.intp), np.inf
        self._count_new_pairs(np.arange(len(self.tokens) - 1))

    def commonest(self) -> dict[int, Merge]:
        """The next few merges, by pair number: as many as cannot change one another's counts.

        A pair that a merge makes is no commoner than one that the merge breaks up. So up to the first pair that could
        overlap an earlier one, this order is the one that merging one at a time would give.
        """
        self.near = self.near[self.counts[self.near] >= self.floor]
        if not len(self.near):
            self.floor = max(self.counts.max() * 0.8, LEAST_COUNT)
            self.near = np.flatnonzero(self.counts >= self.floor)
        near = self.near[np.lexsort((self.keys[self.near], -self.counts[self.near]))[:MOST_AT_ONCE]]
        chosen: dict[int, Merge] = {}
        lefts, rights = set(), set()
        for pair, key, seen in zip(near.tolist(), self.keys[near].tolist(), self.counts[near].tolist(), strict=True):
            left, right = divmod(key, 1 << 32)
            if left in rights or right in lefts:
                break
            chosen[pair] = Merge(left, right, int(seen))
            lefts.add(left)
            rights.add(right)
            if left == right:  # it can overlap itself
                break
        return chosen

    def merge(self, pairs: list[int], first_id: int) -> None:
        found = [self.listed[self.edges[pair] : self.edges[pair + 1]] for pair in pairs]
        at, which = np.concatenate(found), np.repeat(np.arange(len(pairs)), list(map(len, found)))
        standing = self.pairs[at] == np.array(pairs)[which]
        at, which = at[standing], which[standing]
        apart = without_overlaps(at[1:] == self.after[at[:-1]])
        at, which = at[apart], which[apart]
        second = self.after[at]
        beyond = self.after[second]
        self.tokens[at], self.tokens[second] = first_id + which, GAP
        self.after[at], self.before[beyond] = beyond, at
        previous = self.before[at]
        changed = np.concatenate((previous[self.tokens[previous] < first_id], at))
        broken = np.concatenate((changed, second))
        np.subtract.at(self.counts, self.pairs[broken], self.weights[broken])
        self.pairs[broken] = 0
        self._count_new_pairs(changed)

    def _count_new_pairs(self, at: Places) -> None:
        keys = self.tokens[at].astype(np.int64) << 32 | self.tokens[self.after[at]]  # negative if either is a gap
        order = np.argsort(keys, kind="stable")[np.count_nonzero(keys < 0) :]
        if not len(order):
            return
        at, keys = at[order], keys[order]
        first = np.concatenate(([True], keys[1:] != keys[:-1]))
        starts, used = first.nonzero()[0], self.edges[self.made]
        old, new = self.made, self.made + len(starts)
        if new >= len(self.keys):
            self.keys, self.counts = np.pad(self.keys, (0, new)), np.pad(self.counts, (0, new))
            self.edges = np.pad(self.edges, (0, new))
        self.pairs[at] = first.cumsum() + (old - 1)
        self.listed[used : used + len(at)] = at
        self.edges[old:new], self.edges[new] = starts + used, used + len(at)
        self.keys[old:new], self.counts[old:new] = keys[starts], np.add.reduceat(self.weights[at], starts)
        self.near = np.concatenate((self.near, (self.counts[old:new] >= self.floor).nonzero()[0] + old))
        self.made = new
