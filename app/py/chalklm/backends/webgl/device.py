"""What the back end knows of a WebGL2 context, and the recordings that it hands over."""

from dataclasses import dataclass
from typing import Literal, TypedDict

Extent = tuple[int, int, int]  # of an array texture: width, height, layers
Format = Literal["RGBA32F", "RGBA16F", "RGBA16UI"]  # floats, halves, or the 16-bit pieces of packed weights


@dataclass(frozen=True)
class Adapter:
    name: str
    software: bool = False
    side: int = 4096  # texels along a texture; a power of two
    layers: int = 256
    targets: int = 4  # float layers that one draw can write

    @property
    def crowd(self) -> int:
        """Fragments that keep the device busy."""
        return 64 if self.software else 2**15

    def repeats_rows(self, size: int, length: int) -> bool:
        """Whether it takes less time for every fragment to go along its row than to start another draw."""
        return size * length <= (2**16 if self.software else 2**20)

    @property
    def flush_fetches(self) -> int:
        """Texel reads in one flush: about a tenth of a second on a slow device, far below what a watchdog allows."""
        return 10**7 if self.software else 2 * 10**8


class Draw(TypedDict):
    """A texture is its handle. The negative of a variable's handle is the texture for its next value."""

    shader: int
    sources: list[int]  # the texture of each sampler
    targets: list[tuple[int, int]]  # texture and layer
    arguments: list[int]
    viewport: tuple[int, int, int, int]
    load: float  # the share of one flush that it fills


class Replay(TypedDict):
    shaders: list[str]
    draws: list[Draw]
    feeds: list[int]
    results: list[int]
    updated: list[int]  # variables that take their next value when a run ends
