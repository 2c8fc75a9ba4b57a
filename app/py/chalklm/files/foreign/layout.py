"""Says which part of which of our weights each of another tool's tensors is, and reads them one weight at a time."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalklm.errors import ChalkError
from chalklm.files.contents import finite
from chalklm.files.safetensors import safetensors_header
from chalklm.files.streaming import Streamed
from chalklm.graph import Array, Shape
from chalklm.models import LanguageModel

TABLES = ("embedding", "head")  # with a row for each token
CHUNK_NUMBERS = 1 << 20


@dataclass(frozen=True)
class Part:
    """Some rows of one of our weights, or of its transpose."""

    weight: str
    transposed: bool = False
    rows: slice | NDArray[np.intp] = field(default_factory=lambda: slice(None))

    def cut(self, weight: Array) -> Array:
        return (weight.T if self.transposed else weight)[self.rows]

    def place(self, tensor: Array, weight: Array) -> None:
        (weight.T if self.transposed else weight)[self.rows] = tensor

    def shape(self, whole: Shape) -> Shape:
        first, *rest = whole[::-1] if self.transposed else whole
        return (len(np.arange(first)[self.rows]), *rest)


Layout = Mapping[str, Part | Array]  # by the other tool's names; an array is a tensor that our model does not have


def whole(weight: str, tokens: int, *, outputs_first: bool = True) -> Part:
    """All of a weight but the rows that only pad the vocabulary. Most tools keep a matrix as (outputs, inputs)."""
    if weight in TABLES:
        return Part(weight, rows=slice(tokens))
    return Part(weight, transposed=outputs_first and weight.endswith(".weight"))


class Tensors:
    """The tensors of a layout, with the model's attached adapter merged in."""

    def __init__(self, model: LanguageModel, layout: Layout) -> None:
        self._weights, self._adapter, self._layout = model.parameters(), model.adapters.active, layout
        self._latest: dict[str, Array] = {}  # several tensors in a row may come from one weight
        self.shapes = {
            name: source.shape(self._weights[source.weight].shape) if isinstance(source, Part) else source.shape
            for name, source in layout.items()
        }

    async def chunks(self, name: str, half: bool) -> AsyncIterator[bytes]:
        source = self._layout[name]
        tensor = source.cut(await self._read(source.weight)) if isinstance(source, Part) else source
        rows = max(CHUNK_NUMBERS * len(tensor) // tensor.size, 1)
        for first in range(0, len(tensor), rows):
            yield _stored(name, tensor[first : first + rows], half)
            await asyncio.sleep(0)

    def safetensors(self, half: bool, metadata: Mapping[str, str] | None = None) -> Streamed:
        zero: Any = np.float16(0) if half else np.float32(0)
        blanks = {name: np.broadcast_to(zero, shape) for name, shape in self.shapes.items()}
        header = safetensors_header(blanks, metadata)

        async def chunks() -> AsyncIterator[bytes]:
            yield header
            for name in blanks:
                async for chunk in self.chunks(name, half):
                    yield chunk

        return Streamed(len(header) + sum(blank.nbytes for blank in blanks.values()), chunks)

    async def _read(self, name: str) -> Array:
        if name not in self._latest:
            self._latest.clear()
            weight = await self._weights[name].read()
            self._latest[name] = await self._adapter.added_to(name, weight) if self._adapter else weight
        return self._latest[name]


def _stored(name: str, numbers: Array, half: bool) -> bytes:
    try:
        finite(name, numbers)
    except ValueError as error:
        raise ChalkError(f"This model cannot be saved: {error}. Open an earlier save, or train again.") from error
    if half and max(numbers.max(), -numbers.min()) > np.finfo(np.float16).max:
        raise ChalkError(f"The weight {name} holds numbers too large for f16. Export in f32.")
    return numbers.astype(np.float16 if half else np.float32, copy=False).tobytes()
