"""Kernel variants, and which suits a shape on a device."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from chalklm.backends.webgpu.device import Adapter
from chalklm.checks import check_fields
from chalklm.compiler.sizes import ceil_div, power_of_two


@dataclass(frozen=True)
class Tile:
    """What a workgroup of a matmul makes, and how many 4 x 4 blocks of it each thread makes.

    With `matrix_threads`, the blocks are subgroup matrices, and each of four teams of that many threads makes them.
    """

    m: int
    n: int
    blocks_m: int
    blocks_n: int
    depth: int = 16
    shared: bool = True
    matrix_threads: int = 0

    @property
    def threads(self) -> int:
        return 4 * self.matrix_threads or self.m * self.n // (16 * self.blocks_m * self.blocks_n)


@dataclass(frozen=True)
class Family:
    tiles: tuple[Tile, ...]  # largest first
    attention_rows: int  # positions that a thread holds
    attention_slices: int = 4  # vectors of a head that it holds of each
    attention_threads: int = 64
    cooperative: bool = True  # whether threads share work through barriers, which a CPU does slowly


FAMILIES: dict[Any, Family] = {
    "large": Family((Tile(64, 128, 2, 2), Tile(64, 64, 2, 1), Tile(32, 32, 1, 1)), attention_rows=2),
    "medium": Family((Tile(64, 64, 2, 1), Tile(32, 32, 1, 1)), attention_rows=1),
    "small": Family((Tile(64, 64, 1, 1), Tile(32, 32, 1, 1)), attention_rows=1, attention_slices=2),
    "direct": Family((Tile(32, 32, 2, 1, depth=4, shared=False),), 1, attention_threads=16, cooperative=False),
}


@dataclass(frozen=True)
class Choices:
    """What the tuner found. All but `flops` affect rounding."""

    family: Literal["large", "medium", "small", "direct"] = "medium"
    width: int = 2**13  # threads that keep the device busy
    subgroups: bool = True  # used where the adapter has them
    half_products: bool = False  # in mixed precision, multiply in f16 where the adapter can
    half_is_faster: bool = False
    matrices: Literal["nowhere", "matmul", "everywhere"] = "nowhere"  # where mixed precision uses subgroup matrices
    unrolled: bool = False  # every matmul, and not only the long ones. A first visit does not wait for that
    flops: float = 2e11  # a second, in a matmul

    def __post_init__(self) -> None:
        check_fields(self, width=(1, 2**30), flops=(1, 1e18))

    @classmethod
    def untuned(cls, adapter: Adapter) -> "Choices":
        return cls("direct", 64, flops=2e9) if adapter.software else cls()


@dataclass(frozen=True)
class Target:
    """All that decides how a graph is lowered."""

    adapter: Adapter
    choices: Choices
    half: bool

    @property
    def family(self) -> Family:
        return FAMILIES[self.choices.family]

    @property
    def subgroup(self) -> int:
        return self.adapter.subgroup if self.choices.subgroups else 1

    def multiplies_in_half(self, relaxed: bool) -> bool:
        return relaxed and self.half and self.adapter.f16 and self.choices.half_products

    def uses_matrices(self, relaxed: bool) -> bool:
        return relaxed and self.half and self.choices.matrices != "nowhere" and self.adapter.matrix_threads > 0

    def matrix_tiles(self) -> list[Tile]:
        """Largest first, of those whose operands and staged sums fit in workgroup memory."""
        m, n, depth = self.adapter.matrix_m, self.adapter.matrix_n, 32
        blocks = [(4, 4), (4, 2), (2, 2)]
        tiles = [Tile(2 * i * m, 2 * j * n, i, j, depth, True, self.adapter.matrix_threads) for i, j in blocks]
        room = self.adapter.shared_bytes - 16 * m * (2 * n + 4)
        return [tile for tile in tiles if 2 * (tile.m + tile.n) * (depth + 8) <= room]

    def matrix_attention(self, size: int, relaxed: bool) -> tuple[int, int] | None:
        """A head's size in whole matrices, and the positions that stream past at a time, if every pass then fits."""
        adapter = self.adapter
        if not (self.uses_matrices(relaxed) and self.choices.matrices == "everywhere"):
            return None
        unit, tile = max(adapter.matrix_n, adapter.matrix_k), 4 * adapter.matrix_m
        width = ceil_div(size, unit) * unit
        for block in (32, 16):  # the arrays of attention_matrices.wgsl
            halves = max(2 * block * (width + 8) + 2 * tile * (block + 8), tile * (width + 8))
            floats = tile * max(2 * (block + 4), width + 4) + 4 * adapter.matrix_threads + 2 * max(tile, block)
            if 2 * halves + 4 * floats <= adapter.shared_bytes and width <= 128:  # wider would not fit in registers
                return width, block
        return None

    def lanes(self, wanted: int, most: int = 256) -> int:
        """How many threads share one reduction."""
        most = min(most, self.adapter.threads) if self.family.cooperative else min(self.subgroup, 4)
        return min(power_of_two(wanted), most)

    def matmul(self, batch: int, m: int, n: int, k: int, relaxed: bool) -> tuple[Tile, int]:
        """A tile, and the number of stretches to cut k into.

        Best is a large tile that keeps the device busy as it is. Failing that, one that does when k is cut up.
        """
        width, options = self.choices.width, []
        offered = (self.uses_matrices(relaxed) and self.matrix_tiles()) or self.family.tiles
        for tile in (tile for tile in offered if tile.threads <= self.adapter.threads):
            tiles = ceil_div(m, tile.m) * ceil_div(n, tile.n)
            threads = batch * tiles * tile.threads
            parts = max(min(2 * width // threads, k // 128), 1) if k >= 512 and threads < 0.9 * width else 1
            last = tile is offered[-1]
            if last or (threads * parts >= 0.9 * width and tiles * tile.m * tile.n <= 1.2 * m * n):
                options.append((last, parts > 1, tile, parts))
        *_, tile, parts = min(options, key=lambda option: option[:2])
        # Halves take half the room.
        deeper = self.multiplies_in_half(relaxed) and tile.shared and not tile.matrix_threads and k >= 128
        return replace(tile, depth=2 * tile.depth) if deeper else tile, parts
