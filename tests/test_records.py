import json
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pytest

from chalklm.records import Floats, MismatchError, from_json, to_json


@dataclass
class Inner:
    kind: Literal["a", "b"]
    points: list[tuple[int, float]] = field(default_factory=list)


@dataclass
class Outer:
    count: int
    inner: dict[str, Inner] | None = None


def test_a_record_comes_back_through_json_text():
    value = Outer(np.int64(3), {"x": Inner("b", [(1, 2.0)])})
    assert from_json(Outer, json.loads(json.dumps(to_json(value))), "it") == value


def test_bytes_and_arrays_travel_beside_the_json():
    blobs = []
    sent = to_json((b"\x00\xff", np.arange(4.0).reshape(2, 2)), blobs)
    content, numbers = from_json(tuple[bytes, Floats], sent, "it", [bytes(blob) for blob in blobs])
    assert (content, numbers.tolist()) == (b"\x00\xff", [0, 1, 2, 3])


def test_what_json_cannot_hold_becomes_null():
    assert to_json([float("nan"), np.float32("inf"), 1.5]) == [None, None, 1.5]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({}, "it has no 'count'"),
        ({"count": True}, "it.count should be a whole number, not True"),
        ({"count": 10**400}, "it.count should be a whole number, not 10000"),
        ({"count": 1, "extra": 1}, "unknown entry 'extra'"),
        ({"count": 1, "inner": {"x": {"kind": "c"}}}, r"it.inner\['x'\].kind should be 'a' or 'b'"),
        ({"count": 1, "inner": {"x": {"kind": "a", "points": [[1, float("nan")]]}}}, r"points\[0\]\[1\]"),
    ],
)
def test_a_mismatch_says_where(value, message):
    with pytest.raises(MismatchError, match=message):
        from_json(Outer, value, "it")
