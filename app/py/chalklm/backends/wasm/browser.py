"""The machine in a browser: calls into the page's bridge, app/static/bridge/wasm.ts."""

import json
import weakref
from typing import Any

from pyodide.ffi import JsException, to_js

from chalklm.backends.base import BackendError
from chalklm.backends.wasm.machine import Replay


class BrowserMachine:
    def __init__(self, bridge: Any) -> None:
        self.bridge, self.threads = bridge, int(bridge.threads)
        weakref.finalize(self, bridge.close).atexit = False

    def accepts(self, module: bytes) -> bool:
        return bool(self.bridge.accepts(to_js(module)))

    def grow(self, size: int) -> bool:
        return bool(self.bridge.grow(size))

    def clear(self, address: int, size: int) -> None:
        self.bridge.clear(address, size)

    def write(self, address: int, data: memoryview) -> None:
        self.bridge.span(address, len(data)).assign(data)

    def read(self, address: int, size: int) -> bytes:
        data: bytes = self.bridge.span(address, size).to_bytes()
        return data

    def create_replay(self, module: bytes, replay: Replay) -> int:
        return int(_asked(self.bridge.createReplay, to_js(module), json.dumps(replay)))

    def destroy(self, replay: int) -> None:
        self.bridge.destroy(replay)

    def run(self, replay: int, times: int, feeds: memoryview) -> bytes:
        data: bytes = _asked(self.bridge.run, replay, times, to_js(feeds)).to_bytes()
        return data

    def profile(self, replay: int) -> list[float]:
        return list(_asked(self.bridge.profile, replay))


def _asked(call: Any, *arguments: Any) -> Any:
    try:
        return call(*arguments)
    except JsException as error:
        raise BackendError(f"WebAssembly failed ({error.message[:300]}). Try another back end.") from None
