"""The few calls that the back end makes on a GPU. The page's bridge and `wgpu` each provide them."""

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Protocol, TypedDict


@dataclass(frozen=True)
class Adapter:
    """The defaults are WebGPU's own limits, with no optional feature."""

    name: str
    software: bool = False
    f16: bool = False
    timestamps: bool = False
    subgroup: int = 1  # the smallest subgroup size; 1 without the feature
    binding_bytes: int = 2**27
    buffer_bytes: int = 2**28
    buffers: int = 8  # storage buffers that one kernel can bind
    shared_bytes: int = 2**14
    threads: int = 256


class Shader(TypedDict):
    code: str
    bindings: list[str]  # "uniform", "read-only-storage" or "storage"


class Dispatch(TypedDict):
    shader: int
    buffers: list[int]
    groups: tuple[int, int]
    load: float  # the share of one submit that it fills


class Replay(TypedDict):
    """Binding 0 of dispatch n is the n-th 256 bytes of `arguments`. Feeds and results are (buffer, bytes)."""

    shaders: list[Shader]
    dispatches: list[Dispatch]
    arguments: int
    feeds: list[tuple[int, int]]
    results: list[tuple[int, int]]


class Device(Protocol):
    adapter: Adapter

    def create_buffer(self, size: int) -> int: ...
    def write(self, buffer: int, data: memoryview) -> None: ...
    def read(self, buffer: int, size: int) -> Awaitable[bytes]: ...
    async def create_replay(self, replay: Replay) -> int: ...
    def destroy(self, handle: int) -> None: ...

    def run(self, replay: int, times: int, feeds: memoryview) -> Awaitable[bytes]:
        """Queued at once. Feeds and results are laid out run by run."""

    async def profile(self, replay: int) -> list[float]:
        """Run once more with the last feeds, and give each dispatch's seconds."""
