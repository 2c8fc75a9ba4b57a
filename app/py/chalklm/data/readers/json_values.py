"""Parses JSON as people write it, and says where it is broken."""

import ast
import contextlib
import json
import re
import warnings
from typing import Any

import numpy as np

from chalklm.data import limits
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step, finish
from chalklm.nesting import MAX_DEPTH, nests_too_deep

PART = 1 << 20
# Numbers keep their spelling, as they are only ever used as text. People leave raw tabs in strings, hence not strict.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
SPACE = re.compile(r"[ \t\n\r]*+")
NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
# What differs from JSON in a printed Python list, or in a NumPy array, which has a line end in place of each comma.
PYTHON = re.compile(
    r"""'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?|None|nan|True|False|(?<=[}\])])\n|array\(|,\s*+dtype=object\)|[()\0\xa0]""",
    re.DOTALL,
)
AS_JSON = {"None": "null", "nan": "null", "True": "true", "False": "false", "\n": ",", "(": "[", ")": "]"}


def parse_json(text: str, name: str, first_line: int = 1) -> Any:
    if len(text) > PART:
        return finish(parsing_json(text, name, first_line))
    if nests_too_deep(text):
        raise _too_deep(name, first_line)
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise _broken(error, name, first_line) from error


def parsing_json(text: str, name: str, first_line: int = 1) -> Job[Any]:
    """A long text is measured before it takes any memory, and then parsed an item at a time."""
    if len(text) <= PART:
        return parse_json(text, name, first_line)
    yield from _measuring(text, name, first_line)
    try:
        value, end = yield from _walking(text, _after_space(text, 0))
        if (end := _after_space(text, end)) < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
    except json.JSONDecodeError as error:
        raise _broken(error, name, first_line) from error
    return value


def parse_cell(text: str) -> Any:
    """JSON, or a Python list as pandas prints one. Only single strings go to Python's parser, so nothing can run."""
    with contextlib.suppress(ChalkError):
        return parse_json(text, "a cell")
    try:
        with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
            return parse_json(PYTHON.sub(lambda found: _as_json(found[0]), text), "a cell")
    except (SyntaxError, ValueError) as error:
        raise ChalkError("A cell holds a broken list. Mend or remove its row.") from error


def _as_json(token: str) -> str:
    if token[0] in "'\"":
        return json.dumps(ast.literal_eval(token.replace("\n", "\\n")) if "\\" in token else token[1:-1])
    return AS_JSON.get(token, "")


def _measuring(text: str, name: str, first_line: int) -> Job[None]:
    depth = quotes = records = containers = values = 0
    escaping = b""
    for start in range(0, len(text), PART):
        part = (escaping + text[start : start + PART].encode("ascii", "replace")).replace(b"\\\\", b"")
        escaping = b"\\" * part.endswith(b"\\")
        marks = np.frombuffer(part.replace(b'\\"', b"").translate(None, NOT_STRUCTURE), np.uint8)
        quoting = marks == ord('"')
        marks = marks[(np.cumsum(quoting, dtype=np.int32) + quotes) % 2 == 0]  # those outside strings
        opening, commas = (marks == ord("[")) | (marks == ord("{")), marks == ord(",")
        closing = (marks == ord("]")) | (marks == ord("}"))
        depths = depth + np.cumsum(opening.astype(np.int8) - closing, dtype=np.int32)
        if depths.max(initial=0) > MAX_DEPTH:
            raise _too_deep(name, first_line)
        depth, quotes = int(depths[-1]) if len(depths) else depth, quotes + int(quoting.sum())
        records += int((commas & (depths == 1)).sum())
        containers, values = containers + int(opening.sum()), values + int(commas.sum())
        limits.refuse_more(name, records + 1, limits.MAX_DOCUMENTS, "documents")
        limits.refuse_more(name, containers, limits.MAX_JSON_CONTAINERS, "lists and objects")
        limits.refuse_more(name, values, limits.MAX_JSON_VALUES, "values")
        yield Step("reading", start / len(text))


def _walking(text: str, at: int) -> Job[tuple[Any, int]]:
    """A value and where it ends. It goes down through objects as far as a list, whose items the library parses."""
    closer = {"[": "]", "{": "}"}.get(text[at : at + 1])
    if closer is None or text.startswith(closer, _after_space(text, at + 1)):
        return DECODER.raw_decode(text, at)
    items: list[Any] = []
    while not items or text.startswith(",", at):
        item, at = DECODER.raw_decode(text, _after_space(text, at + 1))
        if closer == "}":
            if not isinstance(item, str) or not text.startswith(":", at := _after_space(text, at)):
                raise json.JSONDecodeError("Expecting a name and ':'", text, at)
            value, at = yield from _walking(text, _after_space(text, at + 1))
            item = item, value
        items.append(item)
        at = _after_space(text, at)
        if len(items) % 100 == 1:
            yield Step("reading", at / len(text))
    if not text.startswith(closer, at):
        raise json.JSONDecodeError("Expecting ',' delimiter", text, at)
    return dict(items) if closer == "}" else items, at + 1


def _after_space(text: str, at: int) -> int:
    return SPACE.match(text, at).end()  # type: ignore[union-attr]


def _too_deep(name: str, first_line: int) -> ChalkError:
    return ChalkError(
        f"{name}, from line {first_line}, nests more than {MAX_DEPTH} levels deep. "
        "Save it as a flat list of texts or conversations."
    )


def _broken(error: json.JSONDecodeError, name: str, first_line: int) -> ChalkError:
    place = f"line {first_line + error.lineno - 1}, column {error.colno}"
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return ChalkError(f"{name}, {place}, is broken JSON ({cause}). Mend or remove that line.")
