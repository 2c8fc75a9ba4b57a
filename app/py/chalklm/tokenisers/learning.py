"""Learns BPE merges, touching for each merge only the places where its pair stands.

Every occurrence of a pair comes about at one moment, when the later of its two tokens is made. After that its count can
only fall. So a pair's places are listed once, and counted again only when its old count would make it the next merge.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from chalklm.tokenisers.base import Ids

GAP = -1  # stands between words, and where a token has been merged into the one before
LEAST_COUNT = 2  # a pair seen once is no pattern


class Merge(NamedTuple):
    left: int
    right: int
    seen: int  # how often the pair stood in the text when it was chosen


def learn_merges(ids: Ids, lengths: Ids, counts: Ids, first_id: int) -> Iterator[Merge]:
    """Merges, the commonest pair first and the lowest ids on a tie, until no pair is seen twice.

    `ids`, all below 32,768, spell each distinct word once, end to end. `counts` says how often each word occurs.
    """
    spelled = np.insert(ids, np.append(0, np.cumsum(lengths)), GAP)
    tokens: list[int] = spelled.tolist()
    weight = [0, *np.repeat(counts, lengths + 1).tolist()].__getitem__  # by place: how often its word occurs
    after, before = list(range(1, len(tokens) + 1)), list(range(-1, len(tokens) - 1))
    heap: list[tuple[int, int, int, list[int]]] = []  # -count, left, right, and the places of left

    def offer(left: int, right: int, places: list[int]) -> None:
        if left != GAP and right != GAP and (seen := sum(map(weight, places))) >= LEAST_COUNT:
            heapq.heappush(heap, (-seen, left, right, places))

    for places in _places_by_pair(spelled):
        offer(tokens[places[0]], tokens[places[0] + 1], places)
    new_ids = count(first_id)
    while heap:
        negative_count, left, right, listed = heapq.heappop(heap)
        places = [at for at in listed if tokens[at] == left and tokens[after[at]] == right]
        if len(places) < len(listed):
            negative_count = -sum(map(weight, places))
            if -negative_count < LEAST_COUNT:
                continue
            if heap and heap[0] < (entry := (negative_count, left, right, places)):
                heapq.heappush(heap, entry)
                continue
        yield Merge(left, right, -negative_count)
        merged = next(new_ids)
        preceding: defaultdict[int, list[int]] = defaultdict(list)
        following: defaultdict[int, list[int]] = defaultdict(list)
        for at in places:
            if tokens[at] == left:  # not so in "aaa", once the first two are merged
                second = after[at]
                tokens[at], tokens[second] = merged, GAP
                after[at] = beyond = after[second]
                before[beyond] = at
                preceding[tokens[before[at]]].append(before[at])
                following[tokens[beyond]].append(at)
        for token, places in preceding.items():
            offer(token, merged, places)
        for token, places in following.items():
            offer(merged, token, places)


def _places_by_pair(tokens: Ids) -> Iterator[list[int]]:
    pairs = np.stack([tokens[1:], tokens[:-1]]).astype(np.int16)  # NumPy sorts 16-bit numbers in linear time
    order = np.lexsort(pairs)
    edges = np.flatnonzero(np.diff(pairs[:, order]).any(axis=0)) + 1
    for start, end in pairwise([0, *edges.tolist(), len(order)]):
        yield order[start:end].tolist()
