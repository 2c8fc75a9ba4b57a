"""Kernel variants, and which suits a shape on a device."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from chalklm.backends.webgpu.device import Adapter
from chalklm.checks import check_fields
from chalklm.compiler.sizes import ceil_div, power_of_two


@dataclass(frozen=True)
class Tile:
    """What a workgroup of a matmul makes, and how many 4 x 4 blocks of it each thread makes.

    With `matrix_threads`, the blocks are subgroup matrices, and teams of threads make them, that many in all.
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
        return self.matrix_threads or self.m * self.n // (16 * self.blocks_m * self.blocks_n)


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
        """Largest first."""
        m, n, team = self.adapter.matrix_m, self.adapter.matrix_n, self.adapter.matrix_threads
        tiles = [Tile(8 * m, 8 * n, 4, 2, 32, True, 8 * team), Tile(4 * m, 4 * n, 2, 2, 32, True, 4 * team)]
        return [tile for tile in tiles if self._holds(tile)]

    def _holds(self, tile: Tile) -> bool:
        """Whether workgroup memory has room for the array of matmul_matrices.wgsl."""
        operands = sum(side * tile.depth + 8 * max(side, tile.depth) for side in (tile.m, tile.n))
        sums = tile.m // tile.blocks_m * (tile.n + 4 * tile.n // (tile.blocks_n * self.adapter.matrix_n))
        return max(2 * operands, 4 * sums) <= self.adapter.shared_bytes

    def matrix_attention(self, size: int, relaxed: bool) -> tuple[int, int] | None:
        """A head's size in whole matrices, and the positions that stream past at a time, if every pass then fits."""
        adapter = self.adapter
        if not (self.uses_matrices(relaxed) and self.choices.matrices == "everywhere"):
            return None
        unit, tile = max(adapter.matrix_n, adapter.matrix_k), 4 * adapter.matrix_m
        width = ceil_div(size, unit) * unit
        for block in (32, 16):  # as attention_matrices.wgsl counts them
            words = max(block * (width + 8) + tile * (block + 8), tile * (width + 4)) + 2 * max(tile, block) + 4
            if 4 * words <= adapter.shared_bytes and width <= 128:  # wider would not fit in registers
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
            if parts > 1 and not tile.matrix_threads:  # long stretches would leave much of the device idle at the end
                parts = max(parts, min(5 * width // threads, k // 1024))
            last = tile is offered[-1]
            if last or (threads * parts >= 0.9 * width and tiles * tile.m * tile.n <= 1.2 * m * n):
                options.append((last and not tile.matrix_threads, parts > 1, tile, parts))
        *_, tile, parts = min(options, key=lambda option: option[:2])
        deeper = replace(tile, depth=2 * tile.depth)
        if tile.matrix_threads:
            return deeper if k >= 1024 and parts == 1 and self._holds(deeper) else tile, parts
        halves = self.multiplies_in_half(relaxed)  # which take half the room
        return deeper if halves and tile.shared and k >= 128 else tile, parts
