"""JSON and JSON Lines, told apart by their content, since people name each as the other."""

import re
from collections.abc import Iterator
from typing import Any

from chalklm.data import limits
from chalklm.data.dataset import Dataset, ReadOptions, Source
from chalklm.data.decoding import unfenced
from chalklm.data.plain import line_batches
from chalklm.data.readers.conversations import fold, fold_keys, is_turn
from chalklm.data.readers.json_values import parse_json, parsing_json
from chalklm.data.readers.records import KNOWN, Unused, adding_records
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

FIRST_OF_SEVERAL_LINES = re.compile(r"\s*+([^\n]*+)\s*+\S")


def read(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    text = unfenced(text)
    if not text or text.isspace():
        return
    if _is_by_line(text, source):
        yield from _counting_lines(text, source)
        records = json_lines(text, source)
    else:
        values = _values((yield from parsing_json(text, source.name)), options.column, source, dataset)
        records = ((value, index / len(values)) for index, value in enumerate(values))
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


def _counting_lines(text: str, source: Source) -> Job[None]:
    """Refuses too many before any is parsed."""
    limits.refuse_more(source.name, count := text.count("\n"), limits.MAX_LINES, "lines")
    filled = 0
    for lines, _ in line_batches(text) if count >= limits.MAX_DOCUMENTS else ():
        filled += sum(map(bool, map(str.strip, lines)))
        limits.refuse_more(source.name, filled, limits.MAX_DOCUMENTS, "documents")
        yield Step("reading", 0.0)


def _values(whole: Any, column: str | None, source: Source, dataset: Dataset) -> list[Any]:
    """The records of a file that is one value: a list of them, one record, or such a list under a key."""
    if isinstance(whole, dict):
        values = fold_keys(whole)
        named = [names[0] for names in ((fold(column or ""),), *KNOWN) if values.keys() >= set(names)]
        lists = [name for name in named[:1] or values if isinstance(values[name], list) and values[name]]
        if len(lists) == 1 and not is_turn(values[lists[0]][0]):
            limits.refuse_more(source.name, len(values[lists[0]]), limits.MAX_DOCUMENTS, "documents")
            Unused(source, dataset).name(values, {lists[0]})
            return list(values[lists[0]])
    # Bare turns are one conversation. With more to them, each is a row that may say which conversation it is of.
    if isinstance(whole, list) and not (whole and is_turn(whole[0]) and len(whole[0]) <= 2 and column is None):
        return whole
    return [whole]
