"""Plain text, as one document or as one a line."""

from collections.abc import Iterator

from chalklm.data.dataset import Dataset, ReadOptions, Source
from chalklm.data.decoding import PART
from chalklm.data.gutenberg import offer_to_cut
from chalklm.data.limits import MAX_DOCUMENTS
from chalklm.jobs import Job, Step

LEAST_LIST = 200  # lines


def adding_text(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    text = offer_to_cut(text, source, options, dataset)
    source.lines = _is_word_list(text) if options.lines is None else options.lines
    if not source.lines:
        if text and not text.isspace():
            dataset.add(source, text)
        return
    for lines, done in line_batches(text):
        kept = list(filter(None, map(str.rstrip, lines)))
        dataset.documents += kept
        dataset.characters += sum(map(len, kept))
        source.documents += len(kept)
        dataset.check_size(source)
        dataset.leave_out(source, "empty lines", len(lines) - len(kept))
        yield Step("reading", done)


def line_batches(text: str) -> Iterator[tuple[list[str], float]]:
    """The lines, some at a time, with the share of the text that they reach."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + PART // 4) + 1 or len(text)
        yield text[start:end].removesuffix("\n").split("\n"), end / len(text)
        start = end


def _is_word_list(text: str) -> bool:
    """Many lines, nearly all one short word, and mostly different: names, places, a dictionary."""
    lines = [line.strip() for line in text[:50_000].split("\n") if line.strip()]
    words = [line for line in lines if len(line) <= 30 and " " not in line]
    listed = len(words) >= max(LEAST_LIST, 0.9 * len(lines)) and len(set(words)) > len(words) / 2
    return listed and text.count("\n") < MAX_DOCUMENTS
