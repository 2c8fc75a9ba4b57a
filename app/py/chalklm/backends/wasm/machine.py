"""The few calls that the back end makes on a WebAssembly engine. The page's bridge and `wasmtime` each provide them."""

from typing import Protocol, TypedDict

# One thread's share of a kernel: the function, its first and last unit, and its table. Then the number of the
# kernel's first task and of the next kernel's, since a task must wait for all those of earlier kernels.
Task = tuple[int, int, int, int, int, int]


class Replay(TypedDict):
    """Feeds and results are (address, bytes)."""

    tasks: list[Task]
    workspaces: list[int]  # an address for each thread
    feeds: list[tuple[int, int]]
    results: list[tuple[int, int]]


class Machine(Protocol):
    """One memory, and modules that work on it. Every call answers at once."""

    threads: int  # if more than one, the memory is shared

    def accepts(self, module: bytes) -> bool: ...
    def clear(self, address: int, size: int) -> None: ...
    def write(self, address: int, data: memoryview) -> None: ...
    def read(self, address: int, size: int) -> bytes: ...
    def create_replay(self, module: bytes, replay: Replay) -> int: ...
    def destroy(self, replay: int) -> None: ...

    def grow(self, size: int) -> bool:
        """Make the memory at least this long, and say whether that could be done."""

    def run(self, replay: int, times: int, feeds: memoryview) -> bytes:
        """Feeds and results are laid out run by run."""

    def profile(self, replay: int) -> list[float]:
        """Run once more with the last feeds, and give each kernel's seconds."""
