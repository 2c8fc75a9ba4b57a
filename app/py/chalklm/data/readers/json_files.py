"""JSON and JSON Lines, told apart by their content, since people name each as the other."""

import re
from collections.abc import Iterator
from typing import Any

from chalklm.data.dataset import Dataset, ReadOptions, Source
from chalklm.data.readers.conversations import fold, is_turn
from chalklm.data.readers.decoding import decoding, unfenced
from chalklm.data.readers.json_values import parse_json
from chalklm.data.readers.plain import line_batches
from chalklm.data.readers.records import KNOWN, adding_records
from chalklm.errors import ChalkError
from chalklm.jobs import Job

FIRST_OF_SEVERAL_LINES = re.compile(r"\s*+([^\n]*+)\s*+\S")


def read(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    text = unfenced((yield from decoding(content, source, options, dataset)))
    if not text or text.isspace():
        return
    if _is_by_line(text, source):
        records = json_lines(text, source)
    else:
        values = _values(parse_json(text, source.name), options.column)
        records = ((value, index / len(values)) for index, value in enumerate(values))
    del text
    yield from adding_records(records, source, options, dataset)


def json_lines(text: str, source: Source) -> Iterator[tuple[Any, float]]:
    number = 0
    for lines, done in line_batches(text):
        for line in lines:
            number += 1
            if line.strip():
                yield parse_json(line, source.name, number), done


def _is_by_line(text: str, source: Source) -> bool:
    several = FIRST_OF_SEVERAL_LINES.match(text)
    if several is None:
        return False
    try:
        parse_json(several[1], source.name)
    except ChalkError:
        return source.format == "jsonl" and several[1].strip() not in ("[", "{")
    return True


def _values(whole: Any, column: str | None) -> list[Any]:
    """The records of a file that is one value: a list of them, one record, or such a list under a key."""
    if isinstance(whole, dict):
        values = {fold(key): value for key, value in whole.items()}
        named = [values[name] for name in (fold(column or ""), *(names[0] for names in KNOWN)) if name in values]
        lists = [value for value in named[:1] or values.values() if isinstance(value, list) and value]
        if len(lists) == 1 and not is_turn(lists[0][0]):
            return lists[0]
    if isinstance(whole, list) and not (whole and is_turn(whole[0]) and column is None):
        return whole
    return [whole]
