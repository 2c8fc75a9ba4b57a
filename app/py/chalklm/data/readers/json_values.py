"""Parses JSON, refusing deep nesting before the parser's stack meets it."""

import json
import re
from typing import Any

import numpy as np

from chalklm.data.limits import MAX_JSON_DEPTH
from chalklm.errors import ChalkError

# Numbers keep their spelling, as they are only ever used as text. People leave raw tabs in strings, hence not strict.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+"?)*+([\[\]{}]|\Z)', re.DOTALL)


def parse_json(text: str, name: str, first_line: int = 1) -> Any:
    if text.count("[") + text.count("{") > MAX_JSON_DEPTH and _depth(text) > MAX_JSON_DEPTH:
        raise ChalkError(
            f"{name}, from line {first_line}, nests more than {MAX_JSON_DEPTH} levels deep. "
            "Save it as a flat list of texts or conversations."
        )
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise ChalkError(f"{name}, {place}, is broken JSON ({cause}). Mend or remove that line.") from error


def _depth(text: str) -> int:
    brackets = np.frombuffer("".join(BRACKET.findall(text)).encode(), np.uint8)
    opening = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.cumsum(opening.astype(np.int8) * 2 - 1, dtype=np.int32).max(initial=0))
