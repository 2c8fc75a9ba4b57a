"""Typed values to JSON and back, for messages and stored files.

A type is built from str, int, float, bool, None, Literal, unions, list, tuple, dict with str keys, dataclasses
and Any. `bytes` and `Floats` travel beside the JSON, in a list of blobs. So does `IO[bytes]`, from the page alone,
where it is a Blob.
"""

import dataclasses
import functools
import math
import types
from collections.abc import Mapping, Sequence
from typing import IO, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Floats = NDArray[np.float32]  # a flat Float32Array in the page
LISTS = (list, tuple, Sequence)
MAPS = (dict, Mapping)
UNIONS = (Union, types.UnionType)


class MismatchError(ValueError):
    """A value is not of the type wanted. The message says where."""


@functools.cache
def fields_of(record: type) -> dict[str, tuple[Any, bool]]:
    """A dataclass's fields: each one's type, and whether it has a default."""
    hints = get_type_hints(record)
    return {
        field.name: (hints[field.name], (field.default, field.default_factory) != (dataclasses.MISSING,) * 2)
        for field in dataclasses.fields(record)
        if field.init
    }


def to_json(value: Any, blobs: list[Any] | None = None) -> Any:
    """Plain JSON values. A number that is not finite becomes None, since JSON cannot hold it."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [to_json(item, blobs) for item in value]
    if isinstance(value, Mapping):
        return {key: to_json(item, blobs) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        return {name: to_json(getattr(value, name), blobs) for name in fields_of(value.__class__)}
    if blobs is not None and isinstance(value, bytes | np.ndarray):
        blobs.append(value if isinstance(value, bytes) else np.ascontiguousarray(value, np.float32).ravel())
        return {"$blob": len(blobs) - 1}
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")


def from_json(kind: Any, value: Any, where: str, blobs: Sequence[Any] = ()) -> Any:
    """The value as the type `kind`, or MismatchError. `where` names the value in that error."""
    origin, parameters = get_origin(kind) or kind, get_args(kind)
    if kind is Any or (origin is Literal and value in parameters):
        return value
    if kind is float and type(value) in (int, float) and abs(value) < 1e308:
        return float(value)
    if kind in (str, int, bool, types.NoneType) and type(value) is kind and (kind is not int or abs(value) < 2**63):
        return value
    if origin in UNIONS:
        problems = []
        for option in parameters:
            try:
                return from_json(option, value, where, blobs)
            except MismatchError as problem:
                problems.append(problem)
        raise problems[0]
    if isinstance(value, list) and origin in LISTS:
        fixed = origin is tuple and parameters[-1] is not ...
        kinds = parameters if fixed else parameters[:1] * len(value)
        if len(kinds) == len(value):
            items = [from_json(kinds[i], item, f"{where}[{i}]", blobs) for i, item in enumerate(value)]
            return tuple(items) if origin is tuple else items
    if isinstance(value, dict):
        if origin in MAPS:
            return {k: from_json(parameters[1], item, f"{where}[{k!r:.40}]", blobs) for k, item in value.items()}
        if dataclasses.is_dataclass(kind) and isinstance(kind, type):
            return kind(**from_fields(fields_of(kind), value, where, blobs))
        if kind in (bytes, IO[bytes], Floats) and value.get("$blob") in range(len(blobs)):
            blob = blobs[value["$blob"]]
            return np.frombuffer(blob, np.float32) if kind == Floats else blob
    raise MismatchError(f"{where} should be {_describe(kind)}, not {value!r:.40}")


def known_fields(kind: type[T], value: object, where: str) -> T:
    """The dataclass `kind` from a JSON object that may hold more besides."""
    record: type = kind
    entries, fields = from_json(dict[str, Any], value, where), fields_of(record)
    return kind(**from_fields(fields, {name: entries[name] for name in fields if name in entries}, where))


def from_fields(
    fields: Mapping[str, tuple[Any, bool]], values: dict[str, Any], where: str, blobs: Sequence[Any] = ()
) -> dict[str, Any]:
    """Keyword arguments for a dataclass or function that has these fields."""
    for name in values.keys() - fields.keys():
        raise MismatchError(f"{where} has an unknown entry {name!r:.40}")
    for name, (_, optional) in fields.items():
        if name not in values and not optional:
            raise MismatchError(f"{where} has no {name!r}")
    return {name: from_json(fields[name][0], value, f"{where}.{name}", blobs) for name, value in values.items()}


def _describe(kind: Any) -> str:
    origin = get_origin(kind) or kind
    if origin is Literal:
        return " or ".join(map(repr, get_args(kind)))
    names = {str: "text", int: "a whole number", float: "a number", bool: "true or false", bytes: "bytes"}
    return "a list" if origin in LISTS else names.get(kind, "an object")
