"""Kernel variants, and which suits a shape on a device."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from chalklm.backends.sizes import ceil_div, power_of_two
from chalklm.backends.webgpu.device import Adapter
from chalklm.checks import check_fields


@dataclass(frozen=True)
class Tile:
    """What a workgroup of a matmul makes, and how many 4 x 4 blocks of it each thread makes."""

    m: int
    n: int
    blocks_m: int
    blocks_n: int
    depth: int = 16
    shared: bool = True

    @property
    def threads(self) -> int:
        return self.m * self.n // (16 * self.blocks_m * self.blocks_n)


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

    def lanes(self, wanted: int, most: int = 256) -> int:
        """How many threads share one reduction."""
        most = min(most, self.adapter.threads) if self.family.cooperative else min(self.subgroup, 4)
        return min(power_of_two(wanted), most)

    def matmul(self, batch: int, m: int, n: int, k: int, relaxed: bool) -> tuple[Tile, int]:
        """A tile, and the number of stretches to cut k into.

        Best is a large tile that keeps the device busy as it is. Failing that, one that does when k is cut up.
        """
        width, options = self.choices.width, []
        for tile in self.family.tiles:
            tiles = ceil_div(m, tile.m) * ceil_div(n, tile.n)
            threads = batch * tiles * tile.threads
            parts = max(min(2 * width // threads, k // 128), 1) if k >= 512 and threads < 0.9 * width else 1
            last = tile is self.family.tiles[-1]
            if last or (threads * parts >= 0.9 * width and tiles * tile.m * tile.n <= 1.2 * m * n):
                options.append((last, parts > 1, tile, parts))
        *_, tile, parts = min(options, key=lambda option: option[:2])
        deeper = self.multiplies_in_half(relaxed) and tile.shared and k >= 128  # halves take half the room
        return replace(tile, depth=2 * tile.depth) if deeper else tile, parts
