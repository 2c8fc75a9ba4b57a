"""The safetensors format: eight bytes of length, a JSON header, then the tensors end to end."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from chalklm.errors import ChalkError
from chalklm.files.contents import parse_json
from chalklm.graph import Held, Packed, Storage
from chalklm.graph.packed import stored_bytes
from chalklm.records import from_json
from chalklm.sizes import format_bytes

MAX_HEADER_BYTES = 16 << 20
MAX_DIMENSIONS = 8
CHUNK_BYTES = 1 << 20
DTYPES = {
    "F64": "<f8", "F32": "<f4", "F16": "<f2",
    "I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "|i1",
    "U64": "<u8", "U32": "<u4", "U16": "<u2", "U8": "|u1",
    "BOOL": "|b1",
}  # fmt: skip
_CODES = {numpy_name: code for code, numpy_name in DTYPES.items()}
_READABLE = DTYPES | {"BF16": "<u2"}  # NumPy has no bfloat16, so it is widened to float32
# The format has no type for our 8-bit blocks. They are flat U16, and this key of the metadata has their shapes.
_BLOCKS = "chalklm-q8"
_PACKED: dict[str, Storage] = {"BF16": "bf16", "F16": "f16"}


@dataclass(frozen=True)
class Entry:
    dtype: str
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


def write_safetensors(
    stream: IO[bytes], tensors: Mapping[str, Held], metadata: Mapping[str, str] | None = None
) -> None:
    # The widest come first, so that every tensor is aligned.
    ordered = dict(sorted(tensors.items(), key=lambda item: -_raw(item[1]).itemsize))
    stream.write(safetensors_header(ordered, metadata))
    for held in ordered.values():
        stream.write(np.ascontiguousarray(_raw(held)).reshape(-1).view(np.uint8).data)


def safetensors_header(tensors: Mapping[str, Held], metadata: Mapping[str, str] | None = None) -> bytes:
    """All that comes before these tensors' numbers."""
    blocks = {name: held.shape for name, held in tensors.items() if isinstance(held, Packed) and held.storage == "q8"}
    metadata = dict(metadata or {}) | ({_BLOCKS: json.dumps(blocks)} if blocks else {})
    header: dict[str, Any] = {"__metadata__": metadata} if metadata else {}
    end = 0
    for name, held in tensors.items():
        start, end, plain = end, end + held.nbytes, _raw(held) if name in blocks else held
        dtype = plain.storage.upper() if isinstance(plain, Packed) else _CODES[plain.dtype.str]
        header[name] = {"dtype": dtype, "shape": plain.shape, "data_offsets": [start, end]}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text


def _raw(held: Held) -> NDArray[Any]:
    return held.bits if isinstance(held, Packed) else held


def _possible(shape: tuple[int, ...], file_size: int) -> bool:
    """NumPy refuses even an empty array if its other sides multiply past what it can count."""
    if len(shape) > MAX_DIMENSIONS or not all(0 <= side <= file_size for side in shape):
        return False
    return 0 not in shape or math.prod(filter(None, shape)) <= file_size


class SafetensorsReader:
    """Reads a stream of `size` bytes once, from the start. The header is checked before any tensor takes memory."""

    def __init__(self, stream: IO[bytes], size: int, name: str, header_limit: int = MAX_HEADER_BYTES) -> None:
        self._stream, self._name = stream, name
        self._blocks: dict[str, tuple[int, int]] = {}
        try:
            self.entries = self._read_header(size, header_limit)  # in the order of the file
        except ValueError as error:
            raise self._damaged(error) from error

    def __iter__(self) -> Iterator[tuple[str, NDArray[Any]]]:
        for name, held in self.held():
            if not isinstance(held, Packed):
                yield name, held
            else:
                yield name, held.bits.view("<f2").reshape(held.shape) if held.storage == "f16" else held.numbers()

    def held(self) -> Iterator[tuple[str, Held]]:
        """Numbers of fewer than 32 bits stay so."""
        for name, entry in self.entries.items():
            raw = np.empty(entry.data_offsets[1] - entry.data_offsets[0], np.uint8)
            for start in range(0, len(raw), CHUNK_BYTES):
                part = raw[start : start + CHUNK_BYTES]
                chunk = self._stream.read(len(part))
                if len(chunk) < len(part):
                    raise self._damaged(f"it ends inside {name!r:.60}")
                part[:] = np.frombuffer(chunk, np.uint8)
            array = raw.view(_READABLE[entry.dtype]).reshape(entry.shape)
            if name in self._blocks:
                yield name, Packed("q8", array, self._blocks[name])
            else:
                yield name, Packed(_PACKED[entry.dtype], array) if entry.dtype in _PACKED else array

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: self._blocks.get(name, entry.shape) for name, entry in self.entries.items()}

    @property
    def storages(self) -> dict[str, Storage]:
        return {name: "q8" if name in self._blocks else _PACKED.get(x.dtype, "f32") for name, x in self.entries.items()}

    def require_floats(self) -> None:
        """From the header alone. The same bytes read as whole numbers would be a model that writes nonsense."""
        for name, entry in self.entries.items():
            if "F" not in entry.dtype and name not in self._blocks:
                raise self._damaged(f"{name!r:.60} holds {entry.dtype} values, not floating-point ones")

    def _read_header(self, size: int, limit: int) -> dict[str, Entry]:
        length = int.from_bytes(self._stream.read(8), "little")
        if length > size - 8:
            raise ValueError(f"its header claims {length:,} bytes")
        if length > limit:
            raise ChalkError(
                f"The header of {self._name} is past the limit of {format_bytes(limit)}. Use fewer tensors."
            )
        header = from_json(dict[str, Any], parse_json(self._stream.read(length), "its header"), "its header")
        if isinstance(metadata := header.pop("__metadata__", None), dict) and _BLOCKS in metadata:
            listed = parse_json(from_json(str, metadata[_BLOCKS], _BLOCKS).encode(), _BLOCKS)
            self._blocks = from_json(dict[str, tuple[int, int]], listed, _BLOCKS)
        found: dict[str, Entry] = {name: from_json(Entry, entry, f"{name!r:.60}") for name, entry in header.items()}
        entries = dict(sorted(found.items(), key=lambda item: item[1].data_offsets))
        end = 0
        for name, entry in entries.items():
            if entry.dtype not in _READABLE:
                raise ChalkError(f"{self._name} holds {entry.dtype!r:.20} numbers. Save it as F32, F16 or BF16.")
            if not _possible(entry.shape, size):
                raise ValueError(f"{name!r:.60} has an impossible shape")
            start, end = end, end + math.prod(entry.shape) * np.dtype(_READABLE[entry.dtype]).itemsize
            blocks = self._blocks.get(name)
            fits = not blocks or (
                entry.dtype == "U16" and min(blocks) > 0 and stored_bytes(math.prod(blocks), "q8") == end - start
            )
            if entry.data_offsets != (start, end) or not fits:
                raise ValueError(f"the shape of {name!r:.60} does not fit its place in the file")
        if 8 + length + end != size:
            raise ValueError(f"its tensors need {end:,} bytes and it has {size - 8 - length:,}")
        return entries

    def _damaged(self, cause: object) -> ChalkError:
        return ChalkError(f"{self._name} is damaged: {cause}. Use another copy.")
