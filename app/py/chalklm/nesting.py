"""Measures how deep JSON nests, so that it can be refused before a parser's stack meets it."""

import re

import numpy as np

MAX_DEPTH = 64
_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+"?)*+([\[\]{}]|\Z)', re.DOTALL)


def nests_too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return False
    brackets = np.frombuffer("".join(_BRACKET.findall(text)).encode(), np.uint8)
    opening = (brackets == ord("[")) | (brackets == ord("{"))
    return bool(np.cumsum(opening.astype(np.int8) * 2 - 1, dtype=np.int32).max(initial=0) > MAX_DEPTH)
