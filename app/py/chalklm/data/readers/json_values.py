"""Parses JSON as people write it, and says where it is broken."""

import json
from typing import Any

from chalklm.errors import ChalkError
from chalklm.nesting import MAX_DEPTH, nests_too_deep

# Numbers keep their spelling, as they are only ever used as text. People leave raw tabs in strings, hence not strict.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def parse_json(text: str, name: str, first_line: int = 1) -> Any:
    if nests_too_deep(text):
        raise ChalkError(
            f"{name}, from line {first_line}, nests more than {MAX_DEPTH} levels deep. "
            "Save it as a flat list of texts or conversations."
        )
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise ChalkError(f"{name}, {place}, is broken JSON ({cause}). Mend or remove that line.") from error
