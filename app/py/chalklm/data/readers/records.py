"""Rows and JSON values to documents: which column holds the text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from chalklm.data.dataset import Dataset, NothingToRead, ReadOptions, Source, UnclearColumn, tidy_document
from chalklm.data.documents import Document
from chalklm.data.limits import MAX_COLUMNS
from chalklm.data.readers.conversations import (
    PAIRS,
    TURN_LISTS,
    Record,
    Unusable,
    fold,
    fold_keys,
    from_pair,
    from_turns,
    is_turn,
)
from chalklm.data.readers.json_values import parse_json
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

SAMPLE = 200  # records looked at to choose a column
TEXT_NAMES = ("text", "content", "body")
LEAD = 4  # a column with no telling name needs this many times the letters of any other

Columns = tuple[str, ...]  # one folded name, or two that are a prompt and its answer
KNOWN: tuple[Columns, ...] = (*((name,) for name in TURN_LISTS), *PAIRS, *((name,) for name in TEXT_NAMES))


def adding_records(
    records: Iterable[tuple[Any, float]], source: Source, options: ReadOptions, dataset: Dataset
) -> Job[None]:
    """`records` are strings, lists of turns or mappings, each with the share of the file that it reaches."""
    rest = iter(records)
    sample = list(islice(rest, SAMPLE))
    mappings = [record for record, _ in sample if isinstance(record, dict)]
    source.columns = list(dict.fromkeys(chain.from_iterable(mappings)))
    if len(source.columns) > MAX_COLUMNS:
        raise ChalkError(f"{source.name} has more than {MAX_COLUMNS:,} keys. Save it as a list of texts or records.")
    candidates = _choose([fold_keys(record) for record in mappings], source, options.column) if mappings else KNOWN
    if mappings:
        spelling = {fold(name): name for name in source.columns}
        source.column = " + ".join(spelling[name] for name in candidates[0])
    for index, (record, done) in enumerate(chain(sample, rest)):
        try:
            dataset.add(source, tidy_document(_document(record, candidates)))
        except Unusable as why:
            dataset.leave_out(source, str(why))
        if index % 500 == 0:
            yield Step("reading", done)


def _choose(sample: list[Record], source: Source, wanted: str | None) -> Sequence[Columns]:
    """The columns to read, best first. Records that lack the best fall back on the later ones."""
    names = list(dict.fromkeys(chain.from_iterable(sample)))
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        columns = (fold(wanted),) if fold(wanted) in names else tuple(map(fold, wanted.split(" + ", 1)))
        if set(columns) <= set(names):
            return [columns]
        if wanted in numbered:
            return [(numbered[wanted],)]
        raise UnclearColumn(f"{source.name} has no column called {wanted!r}", source.columns)
    for columns in KNOWN:
        if any(all(record.get(name) for name in columns) for record in sample):
            return [columns, *KNOWN]
    for name in TEXT_NAMES:
        if name in names and len(names) > 1:  # and so a column of labels must not stand in for it
            raise UnclearColumn(f"The column {name!r} of {source.name} begins with no text", source.columns)
    letters = {name: sum(_letters(record.get(name)) for record in sample) for name in names}
    ranked = sorted(names, key=letters.__getitem__, reverse=True)
    if len(ranked) == 1 or (ranked and letters[ranked[0]] > LEAD * letters[ranked[1]]):
        return [(ranked[0],)]
    if not ranked:
        raise NothingToRead(source.name, "has only empty records", "Choose a file with some text in it.")
    raise UnclearColumn(f"It is not clear which column of {source.name} holds the text", source.columns)


def _letters(value: object) -> int:
    if isinstance(value, list) and value and is_turn(value[0]):
        value = str(value)
    return sum(map(str.isalpha, value[:1000])) if isinstance(value, str) else 0


def _document(value: Any, candidates: Sequence[Columns]) -> Document:
    if isinstance(value, dict):
        record = fold_keys(value)
        columns = next(_present(record, candidates), candidates[0])
        if len(columns) == 2:
            return from_pair(record, *columns)
        value = record.get(columns[0])
        if columns[0] in TURN_LISTS and isinstance(value, str) and value.startswith("["):
            try:
                value = parse_json(value, "a cell")
            except ChalkError as error:
                raise Unusable("rows whose list of turns is broken JSON") from error
    if isinstance(value, list):
        return from_turns(value)
    if isinstance(value, dict):
        raise Unusable("rows that hold a JSON object in place of text")
    if value is None or not str(value).strip():
        raise Unusable("rows with no text")
    return str(value)


def _present(record: Record, candidates: Sequence[Columns]) -> Iterator[Columns]:
    return (columns for columns in candidates if all(record.get(name) for name in columns))
