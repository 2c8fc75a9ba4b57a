"""The few calls that the back end makes on a GPU. The page's bridge and `wgpu` each provide them."""

import math
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, Protocol, TypedDict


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
    threads: int = 256  # in a workgroup; 128 in compatibility mode
    # Subgroup matrices that multiply f16 into f32: an M x K one by a K x N one. Zeros without the feature.
    matrix_m: int = 0
    matrix_n: int = 0
    matrix_k: int = 0
    matrix_threads: int = 0  # the largest subgroup size

    @classmethod
    def described(cls, matrices: list[list[Any]], widest_subgroup: int = 0, **facts: Any) -> "Adapter":
        """Each of `matrices` is (type, type of the result, M, N, K). The largest that suits the kernels is taken."""
        shapes = [shape for given, result, *shape in matrices if (given, result) == ("f16", "f32")]
        usable = [shape for shape in shapes if set(shape) <= {8, 16} and shape[0] <= widest_subgroup]
        if not (usable and facts["f16"] and 4 * widest_subgroup <= min(facts["threads"], 256)):
            return cls(**facts)
        m, n, k = max(usable, key=math.prod)
        return cls(**facts, matrix_m=m, matrix_n=n, matrix_k=k, matrix_threads=widest_subgroup)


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
    early: int  # a single run may answer after so many dispatches, and do the rest meanwhile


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
