"""Feeds and results cross to a GPU as one table each, with a row for each run."""

from collections.abc import Iterable, Mapping

import numpy as np

from chalklm.graph import Array


def join_feeds(feeds: Iterable[Array], times: int) -> Array:
    rows = [np.reshape(values, (times, -1)) for values in feeds]
    return np.concatenate([np.empty((times, 0)), *rows], 1, dtype=np.float32, casting="unsafe").ravel()


def split_results(data: bytes, sizes: Mapping[str, int], times: int) -> dict[str, Array]:
    """Each result as (times, size)."""
    table, start, found = np.frombuffer(data, np.float32).reshape(times, -1), 0, {}
    for name, size in sizes.items():
        found[name] = table[:, start : start + size].copy()
        start += size
    return found
