"""Checks on what a model's files hold, whichever tool wrote them. A ValueError gives the cause."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalklm.graph import Array, Shape
from chalklm.nesting import MAX_DEPTH, nests_too_deep

LONGEST_NAME = 200


def parse_json(content: bytes, where: str) -> Any:
    text = content.decode("utf-8-sig")
    if nests_too_deep(text):
        raise ValueError(f"{where} nests more than {MAX_DEPTH} levels deep")
    try:
        return json.loads(text)
    except ValueError as error:
        raise ValueError(f"{where} is broken JSON ({error})") from error


def plain_name(name: str) -> str:
    """One short line that can be shown anywhere."""
    return "".join(character if character.isprintable() else " " for character in name[:LONGEST_NAME])


def finite(name: str, array: NDArray[Any]) -> Array:
    """As float32."""
    with np.errstate(over="ignore", invalid="ignore"):
        floats = array.astype(np.float32, copy=False)
        if floats.size and not np.isfinite([floats.min(), floats.max()]).all():
            raise ValueError(f"{name!r:.60} holds values that are not numbers")
    return floats


def check_shapes(found: Mapping[str, Shape], wanted: Mapping[str, Shape]) -> None:
    for name in {**wanted, **found}:
        if name not in wanted:
            raise ValueError(f"config.json has no place for the weight {name!r:.60}")
        if (shape := found.get(name, "missing")) != wanted[name]:
            raise ValueError(f"the weight {name!r:.60} is {shape}, and config.json calls for {wanted[name]}")


def check_vocabulary(tokens: int, rows: int) -> None:
    if tokens > rows:
        raise ValueError(f"its tokeniser has {tokens:,} tokens and its model only {rows:,}")
