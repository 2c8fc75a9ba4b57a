"""Rows of cells to records: where the header is, if there is one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from chalklm.data import limits
from chalklm.data.dataset import Dataset, ReadOptions, Source, shortened
from chalklm.data.readers.conversations import fold
from chalklm.data.readers.records import KNOWN, SAMPLE, adding_records
from chalklm.errors import ChalkError
from chalklm.jobs import Job

LONGEST_VALUE = 255
TITLE_ROWS = 10  # at most, above the header
NUMBER = re.compile(r"\d[-+\d.,Ee]*+")
IDENTIFIER = re.compile(r"[^\W\d_]++_\w++|[a-z]{2,}[A-Z][a-z]+")  # pet_name, petName
# Words that head a column of text, and are seldom the first item of a list.
HEADINGS = frozenset(
    word + ending
    for word in ("name", "first name", "word", "sentence", "line", "title", "message", "comment", "review", "quote")
    for ending in ("", "s")
) | {
    "texts",
    "story",
    "essay",
    "poem",
    "tweet",
    "description",
    "prompt",
    "completion",
    "nimi",
    "teksti",
    "texte",
    "texto",
}


class Row(NamedTuple):
    cells: list[str]
    number: int  # as an editor or a spreadsheet shows it
    done: float

    def text(self, index: int) -> str:
        """Spaces around a short value are padding. A passage is kept as it was written."""
        cell = self.cells[index] if index < len(self.cells) else ""
        return cell if "\n" in cell or len(cell) > LONGEST_VALUE else cell.strip(" ")

    def filled(self) -> list[str]:
        return [fold(cell) for cell in self.cells if cell.strip()]


def adding_table(
    rows: Iterable[Row], source: Source, options: ReadOptions, dataset: Dataset, count: int = 0
) -> Job[None]:
    """`count` is how many rows are not empty, if that is known."""
    rest = _without_empty(rows, source, dataset)
    sample = list(islice(rest, SAMPLE))
    if not sample:
        return
    first, source.header = _find_start(sample, options, PurePosixPath(source.name).stem)
    limits.refuse_more(source.name, count - first - source.header, limits.MAX_DOCUMENTS, "documents, one a row")
    for title in sample[:first]:
        dataset.leave_out(source, "title rows above the table", example=" ".join(title.cells))
    heading = sample[first].cells if source.header else []
    if options.header is None and not heading and len(top := sample[0].filled()) == 1 and is_label(top[0]):
        shown = shortened("".join(sample[0].cells))
        source.notes.append(f"The first row, {shown!r}, is read as text. If it names the column, make it the header.")
    body = sample[first + source.header :]
    names: dict[int, str] = {}
    for index in sorted({i for row in sample[first:] for i, cell in enumerate(row.cells) if cell.strip()}):
        name = heading[index].strip() if index < len(heading) else ""
        names[index] = name if name and fold(name) not in map(fold, names.values()) else f"column {index + 1}"

    def records() -> Iterator[tuple[dict[str, str], float]]:
        for row in chain(body, rest):
            if heading and source.format != "xlsx" and "".join(row.cells[len(heading) :]).strip():
                raise ChalkError(
                    f"{source.name}, line {row.number}, has {len(row.cells)} cells under a header of {len(heading)}. "
                    "Put double quotes around any text that has the separator in it."
                )
            yield {name: row.text(i) for i, name in names.items()}, row.done

    yield from adding_records(records(), source, options, dataset)


def names_columns(cells: Iterable[str], wanted: str | None) -> bool:
    """Whether these cells include the column that the user asked for, or one that is known to hold text."""
    names = set(map(fold, cells))
    asked = wanted is not None and not wanted.isdigit() and fold(wanted) in names
    return asked or any(names.issuperset(columns) for columns in KNOWN)


def is_label(cell: str) -> bool:
    """Short, and neither a number nor a sentence."""
    return len(cell) <= 40 and len(cell.split()) <= 3 and cell[-1] not in ".!" and any(map(str.isalpha, cell))


def too_wide(name: str) -> ChalkError:
    return ChalkError(f"{name} has more than {limits.MAX_COLUMNS:,} columns. Save the text's column alone.")


def _without_empty(rows: Iterable[Row], source: Source, dataset: Dataset) -> Iterator[Row]:
    for row in rows:
        if len(row.cells) > limits.MAX_COLUMNS and any(row.cells[limits.MAX_COLUMNS :]):
            raise too_wide(source.name)
        if any(map(str.strip, row.cells)):
            yield row
        else:
            dataset.leave_out(source, "empty rows")


def _find_start(sample: list[Row], options: ReadOptions, file: str) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    if options.header is False:
        return 0, False
    widths = Counter(len(row.filled()) for row in sample)
    several = sum(count for width, count in widths.items() if width > 1) >= max(len(sample) / 3, min(len(sample), 2))
    for index, row in enumerate(sample[:TITLE_ROWS]):
        cells = row.filled()
        if len(cells) > 1 and names_columns(cells, options.column):
            return index, True
        if len(cells) == 1 and several and is_label(cells[0]) and _beside_an_index(row, sample[index + 1 :]):
            return index, True
        if len(cells) == 1 and not several and (names_columns(cells, options.column) or cells[0] in HEADINGS):
            # Further down a list, such a word is just an item, unless what stands above it reads as a title.
            titled = all(" " in above.filled()[0] for above in sample[:index])
            if titled or row.number > sample[index - 1].number + 1 or (index == 1 and cells == ["text"]):
                return index, True
    if not several:
        items = ["".join(row.cells).strip() for row in sample]
        for index in range(min(len(items), TITLE_ROWS))[::-1]:
            titled = all(" " in above and above[-1] not in ".!?" for above in items[:index])
            if titled and _heads_list(items[index], items[index + 1 :], file, under_title=index > 0):
                return index, True
        return 0, bool(options.header)
    usual = max((width for width in widths if width > 1), key=widths.__getitem__)
    first = next((i for i, row in enumerate(sample[:TITLE_ROWS]) if len(row.filled()) >= max(usual - 1, 2)), 0)
    if options.header or _reads_as_header(sample[first], sample[first + 1 :]):
        return first, True
    return 0, False


def _reads_as_header(row: Row, below: list[Row]) -> bool:
    """Short labels with no numbers or sentences among them, none of which comes again in its own column."""
    labels = all(map(is_label, row.filled()))
    again = any(a.strip() and a == b for other in below for a, b in zip(row.cells, other.cells, strict=False))
    return bool(below) and labels and (not again or not HEADINGS.isdisjoint(row.filled()))


def _beside_an_index(row: Row, below: list[Row]) -> bool:
    """Whether this row names one column, and the only other holds numbers: pandas gives its index no name."""
    named = next(index for index, cell in enumerate(row.cells) if cell.strip())
    others = [[cell.strip() for i, cell in enumerate(each.cells) if i != named and cell.strip()] for each in below]
    return bool(below) and all(len(cells) == 1 and NUMBER.fullmatch(cells[0]) for cells in others)


def _heads_list(first: str, below: list[str], file: str, *, under_title: bool) -> bool:
    """Whether the first item of a list is of another kind than nearly all the rest, or is what the file is called."""
    if not below or not is_label(first) or first in below or first[-1] in "?,;" or (under_title and " " in first):
        return False

    def nearly_all(test: Callable[[str], object]) -> bool:
        return sum(bool(test(item)) for item in below) >= 0.9 * len(below)

    return (
        fold(first).removesuffix("s") == fold(file).removesuffix("s")
        or (fold(first).split()[-1] in HEADINGS and nearly_all(lambda item: fold(item).split()[-1] not in HEADINGS))
        or (bool(IDENTIFIER.fullmatch(first)) and nearly_all(lambda item: not IDENTIFIER.fullmatch(item)))
        or (first.endswith(":") and nearly_all(lambda item: not item.endswith(":")))
        or (first.islower() and len(below) > 1 and nearly_all(lambda item: item[0].isupper()))
        or (first.isupper() and len(first) > 3 and nearly_all(lambda item: not item.isupper()))
        or (len(below) > 1 and nearly_all(lambda item: item.rstrip("\"'”’»)")[-1:] in (*".!?…。！？",)))
        or (" " not in first and len(below) > 1 and nearly_all(lambda item: len(item.split()) > 3))
    )
