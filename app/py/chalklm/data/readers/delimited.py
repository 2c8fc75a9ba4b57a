"""CSV and TSV: which character parts the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from chalklm.data.dataset import Dataset, ReadOptions, Source
from chalklm.data.limits import MAX_BYTES
from chalklm.data.readers.decoding import decoding, unfenced
from chalklm.data.readers.plain import line_batches
from chalklm.data.readers.records import SAMPLE
from chalklm.data.readers.tables import TITLE_ROWS, Row, adding_table, names_columns
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

SEPARATORS = "\t;,|"
NO_SEPARATOR = "\x1f"  # for a table of one column, whose text may hold bare commas
EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


def read(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    text = unfenced((yield from decoding(content, source, options, dataset)))
    csv.field_size_limit(MAX_BYTES)
    if (hint := EXCEL_HINT.match(text)) and hint[1] in SEPARATORS:
        text = "\n" + text[hint.end() :]
    separator = max((NO_SEPARATOR, *SEPARATORS), key=lambda separator: _fit(text, separator, options.column))
    quoted = True
    if separator in ("\t", NO_SEPARATOR):  # such files often quote nothing, and then a quotation mark is just text
        try:
            for row in _rows(text, separator, source.name):
                if row.number % 5000 == 0:
                    yield Step("reading", row.done)
        except ChalkError:
            quoted = False
    yield from adding_table(_rows(text, separator, source.name, quoted=quoted), source, options, dataset)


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
    lines = (line for batch, _ in line_batches(text) for line in batch)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = list(islice((cells for cells in reader if any(map(str.strip, cells))), SAMPLE))
    if separator == NO_SEPARATOR:
        return any(names_columns(cells, wanted) for cells in rows[:TITLE_ROWS]), 0.55
    named = any(len(cells) > 1 and names_columns(cells, wanted) for cells in rows[:TITLE_ROWS])
    # Rows above the first with a separator in it may be titles, and count for less against it.
    top = next((index for index, cells in enumerate(rows[:TITLE_ROWS]) if len(cells) > 1), 0)
    even = max(Counter(len(cells) for cells in rows if len(cells) > 1).values(), default=0)
    # In prose, a space follows each comma and semicolon.
    prose = not named and separator in ",;" and not re.search(f'{separator}[^ ]|"{separator}', text[:20_000])
    return named, 0.0 if prose or not rows else even / (len(rows) - top * 0.75 * (even > 1))
