"""The GGUF format, version 3: named values, a list of the tensors, then the tensors, each at a multiple of 32 bytes."""

import math
import struct
from collections.abc import AsyncIterator, Callable, Mapping, Sequence

from chalklm.files.streaming import Streamed
from chalklm.graph import Shape

Value = str | bool | int | float | Sequence[str] | Sequence[int] | Sequence[float]
ALIGNMENT = 32
_UINT32, _INT32, _FLOAT32, _BOOL, _STRING, _ARRAY = range(4, 10)


def gguf_file(
    values: Mapping[str, Value],
    tensors: Mapping[str, tuple[Shape, bool]],
    numbers: Callable[[str, bool], AsyncIterator[bytes]],
) -> Streamed:
    """Each tensor has a shape, and is in f16 or else in f32. `numbers` gives its bytes."""
    header = [b"GGUF", struct.pack("<IQQ", 3, len(tensors), len(values))]
    header += [_text(key) + _value(value) for key, value in values.items()]
    sizes = {name: math.prod(shape) * (2 if half else 4) for name, (shape, half) in tensors.items()}
    end = 0
    for name, (shape, half) in tensors.items():
        header.append(_text(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape[::-1], half, end))
        end += sizes[name] + -sizes[name] % ALIGNMENT
    start = b"".join(header)
    start += bytes(-len(start) % ALIGNMENT)

    async def chunks() -> AsyncIterator[bytes]:
        yield start
        for name, (_, half) in tensors.items():
            async for chunk in numbers(name, half):
                yield chunk
            yield bytes(-sizes[name] % ALIGNMENT)

    return Streamed(len(start) + end, chunks)


def _text(text: str) -> bytes:
    encoded = text.encode("utf-8", "replace")
    return struct.pack("<Q", len(encoded)) + encoded


def _value(value: Value) -> bytes:
    if isinstance(value, str):
        return struct.pack("<I", _STRING) + _text(value)
    if isinstance(value, bool):
        return struct.pack("<I?", _BOOL, value)
    if isinstance(value, int):
        return struct.pack("<II", _UINT32, value)
    if isinstance(value, float):
        return struct.pack("<If", _FLOAT32, value)
    if isinstance(value[0], str):
        kind, items = _STRING, b"".join(_text(str(item)) for item in value)
    else:
        kind, code = (_FLOAT32, "f") if isinstance(value[0], float) else (_INT32, "i")
        items = struct.pack(f"<{len(value)}{code}", *value)
    return struct.pack("<IIQ", _ARRAY, kind, len(value)) + items
