"""Cuts any amount of text into batches that take a moment each to tokenise."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

BATCH_CHARACTERS = 1 << 18
WORD_END = re.compile(r"(?<=\S)[ \n]")  # no token of our own tokenisers spans this place


class Batch(NamedTuple):
    texts: list[str]
    opens: bool  # False if it goes on with the text of the batch before
    closes: bool  # False if the batch after goes on with its text
    done: float


def batches(texts: Sequence[str]) -> Iterator[Batch]:
    """Short texts come several to a batch. A long text comes alone, in parts."""
    total, done = max(sum(map(len, texts)) + len(texts), 1), 0
    gathered: list[str] = []
    size = 0
    for text in texts:
        if gathered and size + len(text) > BATCH_CHARACTERS:
            done += size
            yield Batch(gathered, True, True, done / total)
            gathered, size = [], 0
        if len(text) <= BATCH_CHARACTERS:
            gathered.append(text)
            size += len(text) + 1
            continue
        start = 0
        while start < len(text):
            least = start + BATCH_CHARACTERS
            word_end = WORD_END.search(text, least, least + BATCH_CHARACTERS)
            end = word_end.start() if word_end else min(least, len(text))
            done += end - start + (end == len(text))
            yield Batch([text[start:end]], start == 0, end == len(text), done / total)
            start = end
    if gathered:
        yield Batch(gathered, True, True, 1.0)
