"""The machine in CPython, through `wasmtime`. It has one thread."""

import itertools
import time

import wasmtime

from chalklm.backends.wasm.assembler import MOST_PAGES
from chalklm.backends.wasm.machine import Replay
from chalklm.compiler.sizes import ceil_div


class NativeMachine:
    threads = 1

    def __init__(self) -> None:
        self.store = wasmtime.Store()
        self.store.set_limits(instances=2**31)  # it never lets one go, and by itself allows only 10,000
        self.memory = wasmtime.Memory(self.store, wasmtime.MemoryType(wasmtime.Limits(1, MOST_PAGES)))
        self._replays: dict[int, tuple[list[wasmtime.Func], Replay]] = {}
        self._handles = itertools.count()

    def accepts(self, module: bytes) -> bool:
        try:
            wasmtime.Module.validate(self.store.engine, module)
        except wasmtime.WasmtimeError:
            return False
        return True

    def grow(self, size: int) -> bool:
        try:
            self.memory.grow(self.store, max(ceil_div(size, 2**16) - self.memory.size(self.store), 0))
        except wasmtime.WasmtimeError:
            return False
        return True

    def _span(self, address: int, size: int) -> memoryview:
        return memoryview(self.memory.get_buffer_ptr(self.store, size, address)).cast("B")

    def clear(self, address: int, size: int) -> None:
        self._span(address, size)[:] = bytes(size)

    def write(self, address: int, data: memoryview) -> None:
        self._span(address, len(data))[:] = data

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._span(address, size))

    def create_replay(self, module: bytes, replay: Replay) -> int:
        instance = wasmtime.Instance(self.store, wasmtime.Module(self.store.engine, module), [self.memory])
        functions = [each for each in instance.exports(self.store).by_index if isinstance(each, wasmtime.Func)]
        self._replays[handle := next(self._handles)] = functions, replay
        return handle

    def destroy(self, replay: int) -> None:
        del self._replays[replay]

    def run(self, replay: int, times: int, feeds: memoryview) -> bytes:
        (_, recorded), results = self._replays[replay], []
        for _ in range(times):
            for address, size in recorded["feeds"]:
                self.write(address, feeds[:size])
                feeds = feeds[size:]
            self.profile(replay)
            results += [self.read(*span) for span in recorded["results"]]
        return b"".join(results)

    def profile(self, replay: int) -> list[float]:
        (functions, recorded), moments = self._replays[replay], [time.perf_counter()]
        for function, first, last, table, *_ in recorded["tasks"]:
            functions[function](self.store, first, last, table, recorded["workspaces"][0])
            moments.append(time.perf_counter())
        return [end - start for start, end in itertools.pairwise(moments)]
