"""CSV and TSV: which character parts the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from chalklm.data import limits
from chalklm.data.dataset import Dataset, ReadOptions, Source
from chalklm.data.decoding import unfenced
from chalklm.data.plain import line_batches
from chalklm.data.readers.conversations import fold
from chalklm.data.readers.records import SAMPLE
from chalklm.data.readers.tables import HEADINGS, TITLE_ROWS, Row, adding_table, is_label, names_columns, too_wide
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

SEPARATORS = "\t;,|"
NO_SEPARATOR = "\x1f"  # for a table of one column, whose text may hold bare commas
EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
OPENING = 1 << 20  # characters in which the separator is looked for
WIDEST_ROW = 16_384  # cells, as many as Excel has; all but the first thousand must be empty


def read(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    rows, count = yield from splitting(text, source, options.column)
    yield from adding_table(rows, source, options, dataset, count)


def splitting(text: str, source: Source, wanted: str | None) -> Job[tuple[Iterator[Row], int]]:
    """The rows, and how many are not empty if that may be too many. `wanted` is a column that the header may name."""
    text = unfenced(text)
    csv.field_size_limit(limits.MAX_BYTES)
    if (hint := EXCEL_HINT.match(text)) and hint[1] in SEPARATORS:
        text = "\n" + text[hint.end() :]
    limits.refuse_more(source.name, lines := text.count("\n"), limits.MAX_LINES, "lines")
    opening = text[:OPENING].lstrip("\n")
    separator = max((NO_SEPARATOR, *SEPARATORS), key=lambda separator: _fit(opening, separator, wanted))
    count, quoted = 0, True
    if lines >= limits.MAX_DOCUMENTS or text.count(separator) > OPENING:
        count = yield from _counting_rows(text, separator, source.name)
    if (
        separator in ("\t", NO_SEPARATOR) and '"' in text
    ):  # such files often quote nothing, and then a mark is just text
        try:
            for row in _rows(text, separator, source.name):
                if row.number % 5000 == 0:
                    yield Step("reading", row.done)
        except ChalkError:
            quoted = False
    return _rows(text, separator, source.name, quoted=quoted), count


def _counting_rows(text: str, separator: str, name: str) -> Job[int]:
    """Refuses a table that is too long or wide before its cells are made, which takes many times its memory."""
    mark = re.escape(separator)
    cell = rf'(?: *+"(?:[^"]++|"")*+")?+[^{mark}\n]*+'
    blank = rf"(?:\n++|[ {mark}]{{1,{WIDEST_ROW}}}+(?:\n|\Z))*+"
    row = rf"{blank}(?!\Z){cell}(?:{mark}{cell}){{0,{WIDEST_ROW}}}+(?:\n|\Z)"
    count, at = 0, 0
    for step in (5000, 1):
        rows = re.compile(f"(?:{row}){{{step}}}+")
        while found := rows.match(text, at):
            count, at = count + step, found.end()
            limits.refuse_more(name, count - TITLE_ROWS, limits.MAX_DOCUMENTS, "documents, one a row")
            yield Step("reading", 0.0)
    if not re.compile(blank).fullmatch(text, at):
        raise too_wide(name)
    return count


def _rows(text: str, separator: str, name: str, *, quoted: bool = True) -> Iterator[Row]:
    done, number = 0.0, 1

    def lines() -> Iterator[str]:
        nonlocal done
        for batch, done in line_batches(text):  # noqa: B007
            yield from (line + "\n" for line in batch)

    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines(), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield Row(cells, number, done)
            number = reader.line_num + 1
    except csv.Error as error:
        raise ChalkError(
            f"{name}, line {number}, has a quotation mark that is not closed where its cell ends. "
            'Close it, and write a mark inside a cell as two ("").'
        ) from error


def _fit(text: str, separator: str, wanted: str | None) -> tuple[bool, float]:
    """Whether this separator reveals a known header, then how evenly it parts the rows."""
    reader = csv.reader(text.split("\n"), delimiter=separator, skipinitialspace=True)
    rows = list(islice((cells for cells in reader if any(map(str.strip, cells))), SAMPLE))
    if separator == NO_SEPARATOR:
        return any(names_columns(cells, wanted) for cells in rows[:TITLE_ROWS]), 0.55
    named = any(len(cells) > 1 and names_columns(cells, wanted) for cells in rows[:TITLE_ROWS])
    # Rows above the first with a separator in it may be titles, and count for less against it.
    top = next((index for index, cells in enumerate(rows[:TITLE_ROWS]) if len(cells) > 1), 0)
    even = max(Counter(len(cells) for cells in rows if len(cells) > 1).values(), default=0)
    # In prose, a space follows each comma and semicolon.
    prose = not named and separator in ",;" and not re.search(f'{separator}[^ ]|"{separator}', text[:20_000])
    if not rows or (prose and not _typed_by_hand(rows[top:], separator, text[:20_000])):
        return named, 0.0
    return named, even / (len(rows) - top * 0.75 * (even > 1))


def _typed_by_hand(rows: list[list[str]], separator: str, text: str) -> bool:
    """Whether it is a table for all its spaces: by a row of headings on top, or by quoted cells in most rows."""
    quoted = len(re.findall(rf'{separator} +"(?:[^"]++|"")*+" *+(?:{separator}|$)', text, re.MULTILINE))
    labels = [cell.strip() for cell in rows[0] if cell.strip()]
    if len(labels) > 1 and all(map(is_label, labels)):
        even = len(rows) > 2 and len(set(map(len, rows))) == 1
        terse = all(" " not in label for label in labels) and (len(labels) > 2 or "".join(labels).islower())
        return bool(quoted) or (even and terse) or not HEADINGS.isdisjoint(map(fold, labels))
    return quoted > 0.8 * min(len(rows), text.count("\n")) > 1
