"""A class's results as CSV."""

import csv
import io
import time
from collections import Counter

from chalklm.classroom import Record

RUN_COLUMNS = ["backend", "step", "loss", "validation_loss"]
MODEL_COLUMNS = [
    "model",
    "handed_in",
    "parameters",
    "model_step",
    "edited_code",
    "published",
    "bits_per_byte",
    "scored_on",
]
MOST_LESSON_COLUMNS = 500


def results_csv(seats: list[Record], hand_ins: list[Record]) -> bytes:
    """A row for each hand-in, with its own run. A pupil who has none gets one row, from their latest report."""
    files: dict[str, list[Record]] = {}
    for file in hand_ins:
        files.setdefault(file["pupil_id"], []).append(file)
    lessons = [_lesson_cells(seat["sheets"]) for seat in seats]
    asked = Counter(column for cells in lessons for column in cells)
    usual = dict(asked.most_common(MOST_LESSON_COLUMNS))
    columns = ["nickname", *RUN_COLUMNS, *MODEL_COLUMNS, *(column for column in asked if column in usual)]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)  # also for spreadsheets that split at semicolons
    headings = _headings(seats)
    writer.writerow(_as_cell(headings.get(column, column)) for column in columns)
    for seat, answers in zip(seats, lessons, strict=True):
        for model in [_model_cells(file) for file in files.get(seat["pupil_id"], [])] or [seat["report"] or {}]:
            cells = model | answers | {"nickname": seat["nickname"]}
            writer.writerow(_as_cell(cells.get(column)) for column in columns)
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel takes a file without the mark for a legacy code page


def _model_cells(file: Record) -> Record:
    score = file["score"] or {}
    return {
        **(file["run"] or {}),
        "step": file["step"],
        "model": file["name"],
        "handed_in": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(file["created"])),
        "parameters": file["parameters"],
        "model_step": file["step"],
        "edited_code": file["edited"],
        "published": file["published"],
        "bits_per_byte": score.get("bits_per_byte"),
        "scored_on": score.get("text"),
    }


def _lesson_cells(sheets: list[Record]) -> Record:
    """Answers are matched by their place, since pupils may read one question in different languages."""
    cells: Record = {}
    for sheet in sheets:
        values = [sheet["done"], sheet["steps"], *(each["answer"] for each in sheet["answers"])]
        cells |= {f"{sheet['id']} {n}": value for n, value in enumerate(values)}
    return cells


def _headings(seats: list[Record]) -> dict[str, str]:
    """For the keys of `_lesson_cells`, in the words of the first pupil who has each."""
    headings: dict[str, str] = {}
    for sheet in (sheet for seat in seats for sheet in seat["sheets"]):
        for n, words in enumerate(["parts_done", "parts", *(each["question"] for each in sheet["answers"])]):
            headings.setdefault(f"{sheet['id']} {n}", f"{sheet['title']}: {words}")
    return headings


def _as_cell(value: object) -> object:
    """Text never becomes a formula."""
    if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@＝＋－＠")):
        return f"'{value}"
    return "" if value is None else value
