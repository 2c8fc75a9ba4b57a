"""Unicode categories for `re`, which has no \\p{...}."""

import functools
import re
import unicodedata

ASSIGNED_BELOW = 0x40000  # no higher plane holds a letter, number, punctuation mark or symbol
SPACES = r"\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"  # Unicode's White_Space


@functools.cache
def _initials() -> str:
    return "".join([unicodedata.category(chr(point))[0] for point in range(ASSIGNED_BELOW)])


def category_ranges(initials: str) -> str:
    """What goes between square brackets to match these major categories: "L" stands for \\p{L}."""
    runs = re.finditer(f"[{initials}]+", _initials())
    return "".join(rf"\U{run.start():08x}-\U{run.end() - 1:08x}" for run in runs)


@functools.cache
def compile_unicode(pattern: str) -> re.Pattern[str]:
    """A pattern that may use \\p{L} and \\p{N}, and in which \\s is Unicode's."""
    classes = {r"\p{L}": category_ranges("L"), r"\p{N}": category_ranges("N"), r"\s": SPACES}

    def spelt(found: re.Match[str]) -> str:
        ranges = re.sub(r"\\p\{.\}|\\s", lambda name: classes[name[0]], found[0])
        return ranges if found[0][0] == "[" else f"[{ranges}]"

    return re.compile(re.sub(r"\[.*?\]|\\p\{.\}|\\s", spelt, pattern.replace(r"\S", r"[^\s]")))
