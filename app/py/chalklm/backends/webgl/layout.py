"""Where a tensor's numbers lie in an array texture."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalklm.backends.base import TooLargeError
from chalklm.backends.webgl.device import Adapter, Extent, Format
from chalklm.compiler.ir import Code, Index
from chalklm.compiler.sizes import ceil_div, power_of_two
from chalklm.graph import Array, Shape, Storage
from chalklm.graph.packed import stored_bytes


def row_length(shape: Shape) -> int:
    """The last axis, joined with those before it while it is short. Rows that hold whole heads are read fastest."""
    length = 1
    for axis in reversed(shape):
        joined = length * axis
        if length >= 4 and (length % 4 or joined > 1024 or 16 * joined > math.prod(shape)):
            break
        length = joined
    return length


@dataclass(frozen=True)
class Layout:
    """A tensor as a stack of matrices, with four neighbours in a row to a texel.

    One fragment makes a *block*: a texel in each of `planes` rows, which go to as many layers. The fragments fill
    the texture line by line, and where one side is not enough, they go on in the next `planes` layers, a new *page*.
    Packed weights are one long row of their 16-bit pieces, in a texture of such.
    """

    stacks: int
    rows: int
    columns: int
    planes: int
    adapter: Adapter
    storage: Storage = "f32"
    half: bool = False  # whether mixed precision keeps it as f16

    @staticmethod
    def plain(shape: Shape, adapter: Adapter, storage: Storage = "f32") -> "Layout":
        if storage != "f32":
            return Layout(1, 1, 4 * ceil_div(stored_bytes(math.prod(shape), storage), 8), 1, adapter, storage)
        columns = row_length(shape)
        return Layout(1, math.prod(shape) // columns, columns, 1, adapter)

    @property
    def texels(self) -> int:
        """In one row."""
        return ceil_div(self.columns, 4)

    @property
    def blocks(self) -> int:
        """Down one matrix."""
        return ceil_div(self.rows, self.planes)

    @property
    def planes_at_once(self) -> int:
        """A GPU with too few targets for a block draws it in turns, each of which works out only its own rows."""
        return min(self.planes, self.adapter.targets)

    @property
    def fragments(self) -> int:
        return self.stacks * self.blocks * self.texels

    @cached_property
    def extent(self) -> Extent:
        side, width, total = self.adapter.side, self.texels, self.fragments
        if width > side:
            width = min(power_of_two(math.isqrt(total)), side)
        while 2 * width <= side and (total > width * side or (width < 8 and total > 2 * width)):
            width *= 2
        pages = ceil_div(total, width * side)
        if pages * self.planes > self.adapter.layers:
            raise TooLargeError("One tensor is larger than this GPU's textures. Choose a smaller batch or model.")
        return width, ceil_div(total, width * pages), pages * self.planes

    @property
    def length(self) -> int:
        """The numbers that the texture holds, with its padding."""
        return 4 * math.prod(self.extent)

    @property
    def format(self) -> Format:
        return "RGBA16UI" if self.storage != "f32" else "RGBA16F" if self.half else "RGBA32F"

    @property
    def nbytes(self) -> int:
        return self.length * (4 if self.format == "RGBA32F" else 2)

    def address(self, index: Index, code: Code) -> tuple[tuple[Index, Index, Index], Index]:
        """The texel of an element, as x, y and layer, and its place in the texel."""
        width, height, _ = self.extent
        row, column = code.divide(index, self.columns)
        texel, lane = code.divide(column.padded(), 4)
        stack, row = code.divide(row, self.rows) if self.rows % self.planes else (Index(), row)
        block, plane = code.divide(row, self.planes)
        y, x = code.divide((stack * self.blocks + block) * self.texels + texel, width)
        page, y = code.divide(y, height) if self.extent[2] > self.planes else (Index(), y)
        return (x.single(), y.single(), (page * self.planes + plane).single()), lane

    def pack(self, values: Array, count: int = 1) -> Array:
        """`count` tensors as (count, length). Only for plain layouts."""
        texels = np.zeros((count, self.length), np.float32)
        used = texels[:, : 4 * self.fragments].reshape(count, self.rows, -1)
        used[..., : self.columns] = np.reshape(values, (count, self.rows, self.columns))
        return texels

    def unpack(self, texels: Array) -> Array:
        """From (count, length) to (count, elements)."""
        count, pages = len(texels), self.extent[2] // self.planes
        planes = texels.reshape(count, pages, self.planes, -1).swapaxes(1, 2).reshape(count, self.planes, -1)
        blocks = planes[..., : 4 * self.fragments].reshape(count, self.planes, -1, 4 * self.texels).swapaxes(1, 2)
        matrices = blocks.reshape(count, self.stacks, -1, 4 * self.texels)[..., : self.rows, : self.columns]
        return matrices.copy().reshape(count, -1)
