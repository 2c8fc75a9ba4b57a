"""Unicode categories for `re`, which has no \\p{...}."""

import functools
import re
import unicodedata

ASSIGNED_BELOW = 0x40000  # no higher plane holds a letter, number, punctuation mark or symbol


@functools.cache
def _initials() -> str:
    return "".join([unicodedata.category(chr(point))[0] for point in range(ASSIGNED_BELOW)])


def category_ranges(initials: str) -> str:
    """What goes between square brackets to match these major categories: "L" stands for \\p{L}."""
    runs = re.finditer(f"[{initials}]+", _initials())
    return "".join(rf"\U{run.start():08x}-\U{run.end() - 1:08x}" for run in runs)
