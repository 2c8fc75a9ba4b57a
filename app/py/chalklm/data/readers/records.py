"""Rows and JSON values to documents: which column holds the text."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from chalklm.data.dataset import Dataset, NothingToRead, ReadOptions, Source, UnclearColumn, tidy_document, tidy_turns
from chalklm.data.documents import Conversation, Document, teaches
from chalklm.data.limits import MAX_COLUMNS
from chalklm.data.readers import conversations as forms
from chalklm.data.readers.conversations import Record, Unusable, fold, fold_keys, is_turn
from chalklm.data.readers.transcripts import from_transcript
from chalklm.data.readers.turn_rows import Gathered, TurnColumns, turn_columns
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

SAMPLE = 200  # records looked at to choose a column
TEXT_NAMES = ("text", "content", "body")
LEAD = 4  # a column with no telling name needs this many times the letters of any other
WORDY = re.compile(r"[A-Za-z]{2}|[^\W\d\x00-\x7f]")

Columns = tuple[str, ...]  # one folded name, or two that are a prompt and its answer
KNOWN: tuple[Columns, ...] = (
    *((name, "chosen") for name in forms.TURN_LISTS[1:]),  # ShareGPT's end before the answer that was chosen
    *((name,) for name in forms.TURN_LISTS),
    *forms.PAIRS,
    *((name,) for name in TEXT_NAMES),
    *forms.RARER_PAIRS,
    *((name,) for name in forms.RARER_TURN_LISTS),
)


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
    spelling, folded = {fold(name): name for name in source.columns}, list(map(fold_keys, mappings))
    records, candidates, unused, unanswered = chain(sample, rest), KNOWN, Unused(source, dataset), 0
    if options.column is None and (turns := turn_columns(folded, list(spelling))):
        source.column = f"{spelling[turns.role]}, {spelling[turns.words]}"
        records = yield from _gathering(records, turns, unused)
    elif mappings:
        candidates = tuple(_choose(folded, source, options.column))
        source.column = " + ".join(spelling[name] for name in candidates[0])
    pairs = len(dataset.pairs)
    for index, (record, done) in enumerate(records):
        try:
            document = tidy_document(_document(record, candidates, unused))
            dataset.add(source, document)
            unanswered += not teaches(document)
        except Unusable as why:
            dataset.leave_out(source, str(why), example=_text_in(record))
        if index % 100 == 0:
            yield Step("reading", done)
    if unanswered:
        source.notes.append(f"Conversations with no answer, which teach a model nothing: {unanswered:,}.")
    if pairs := len(dataset.pairs) - pairs:
        source.notes.append(f"Rows with a rejected answer, which only DPO learns from: {pairs:,}.")


class Unused:
    """Names in the report each field that holds text and is not read."""

    def __init__(self, source: Source, dataset: Dataset) -> None:
        self.source, self.dataset = source, dataset
        self.reasons: dict[str, str] = {}

    def name(self, record: Record, used: Collection[str]) -> None:
        for key, value in record.items():
            if key not in used and (text := _text_in(value)):
                if key not in self.reasons and len(self.reasons) < MAX_COLUMNS:
                    self.reasons[key] = f"the field {key[:40]!r}"
                self.dataset.leave_out(self.source, self.reasons.get(key, "other fields"), example=text)


def _gathering(
    records: Iterable[tuple[Any, float]], columns: TurnColumns, unused: Unused
) -> Job[Iterator[tuple[Any, float]]]:
    gathered, used = Gathered(columns), columns.used
    for index, (record, done) in enumerate(records):
        if isinstance(record, dict) and record:
            gathered.add(row := fold_keys(record))
            unused.name(row, used)
        else:
            unused.dataset.leave_out(unused.source, "rows that are not turns", example=_text_in(record))
        if index % 100 == 0:
            yield Step("reading", done)
    if columns.group is None and len(gathered.groups) == 1:
        unused.source.notes.append("Its rows are read as one conversation. To part them, add a conversation_id column.")

    def conversations() -> Iterator[tuple[Any, float]]:
        yield from ((turns, 1.0) for turns in gathered)
        unused.dataset.leave_out(unused.source, "further replies to the same message", gathered.other_replies)

    return conversations()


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


def _document(value: Any, candidates: Sequence[Columns], unused: Unused) -> Document:
    if not isinstance(value, dict):
        return _from_value(value, unused)
    record = fold_keys(value)
    used = next(_present(record, candidates), candidates[0])
    if len(used) == 2:
        document: Document = forms.from_pair(record, *used)
        used += forms.WITH_QUESTION if isinstance(record[used[0]], str) else ()
    else:
        document = _from_value(forms.unpacked(record.get(used[0]), used[0]), unused)
    if not isinstance(document, str):
        document = forms.with_all_before(document, record)
        used += forms.BEFORE
        if "chosen" in used and (rejected := _rejected(record, used, document)):
            unused.dataset.pairs.append((tidy_turns(document), tidy_turns(rejected)))
            used += ("rejected",)
    unused.name(record, used)
    return document


def _rejected(record: Record, used: Columns, chosen: Conversation) -> Conversation | None:
    """The same conversation with the rejected answer, if the record has one and they differ in nothing else."""
    other = {**record, "chosen": record.get("rejected")}
    try:
        if used[0] != "chosen":
            turns: Document = forms.from_pair(other, used[0], "chosen")
        elif isinstance(value := forms.unpacked(other["chosen"], "chosen"), list):
            turns = forms.from_turns(value)
        else:
            turns = from_transcript(forms.words(value)) or ""
        if isinstance(turns, str):
            return None
        turns = forms.with_all_before(turns, record)
    except Unusable:
        return None
    return turns if turns[:-1] == chosen[:-1] and turns[-1].role == chosen[-1].role == "assistant" else None


def _from_value(value: Any, unused: Unused) -> Document:
    if isinstance(value, list):
        document = forms.from_turns(value)
        for turn in value:
            if len(turn) > 2:
                unused.name(fold_keys(turn), (*forms.ROLE_KEYS, *forms.WORD_KEYS))
        return document
    if isinstance(value, dict):
        raise Unusable("rows that hold a JSON object in place of text")
    if value is None or not (text := str(value)).strip():
        raise Unusable("rows with no text")
    return from_transcript(text, answered=not text.startswith("### Human:")) or text


def _present(record: Record, candidates: Sequence[Columns]) -> Iterator[Columns]:
    return (columns for columns in candidates if record.get(columns[0]) and record.get(columns[-1]))


def _text_in(value: Any) -> str:
    """The first words in a value, however deep."""
    if isinstance(value, str):
        return value if WORDY.search(value) else ""
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if key not in forms.ROLE_KEYS]
    return next(filter(None, map(_text_in, value)), "") if isinstance(value, list) else ""
