"""Checks on what a model's files hold, whichever tool wrote them. A ValueError gives the cause."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalklm.graph import Array, Held, Packed, Shape
from chalklm.graph.packed import blocks_in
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
    if array.dtype.kind != "f":
        raise ValueError(f"{name!r:.60} holds {array.dtype} values, not floating-point ones")
    with np.errstate(over="ignore", invalid="ignore"):
        floats = array.astype(np.float32, copy=False)
        if floats.size and not np.isfinite([floats.min(), floats.max()]).all():
            raise ValueError(f"{name!r:.60} holds values that are not numbers")
    return floats


def finite_held(name: str, held: Held) -> Held:
    """As `finite`, but packed numbers stay so. One that is not finite has all the bits of its exponent set."""
    if not isinstance(held, Packed):
        return finite(name, held)
    bits = held.bits[-blocks_in(held.size) :] if held.storage == "q8" else held.bits
    exponent = 0x7C00 if held.storage == "f16" else 0x7F80
    if bits.size and (bits.view(np.int16).max() >= exponent or bits.max() >= 0x8000 | exponent):
        raise ValueError(f"{name!r:.60} holds values that are not numbers")
    return held


def check_shapes(found: Mapping[str, Shape], wanted: Mapping[str, Shape]) -> None:
    for name in {**wanted, **found}:
        if name not in wanted:
            raise ValueError(f"config.json has no place for the weight {name!r:.60}")
        if (shape := found.get(name, "missing")) != wanted[name]:
            raise ValueError(f"the weight {name!r:.60} is {shape}, and config.json calls for {wanted[name]}")


def check_vocabulary(tokens: int, rows: int) -> None:
    if tokens > rows:
        raise ValueError(f"its tokeniser has {tokens:,} tokens and its model only {rows:,}")
