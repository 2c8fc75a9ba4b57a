"""The device in a browser: calls into the page's bridge, app/static/bridge/webgpu.ts."""

import json
from collections.abc import Awaitable
from typing import Any

from pyodide.ffi import JsException, to_js

from chalklm.backends.base import in_background
from chalklm.backends.webgpu.device import Adapter, Replay, explain


async def _settled(promise: Any) -> Any:
    try:
        return await promise
    except JsException as error:
        raise explain(error.name, error.message) from None


async def _bytes(promise: Any) -> bytes:
    return bytes((await _settled(promise)).to_bytes())


class BrowserDevice:
    def __init__(self, bridge: Any) -> None:
        self.bridge = bridge
        self.adapter = Adapter(**json.loads(bridge.describe()))

    def create_buffer(self, size: int) -> int:
        return int(self.bridge.createBuffer(size))

    def write(self, buffer: int, data: memoryview) -> None:
        self.bridge.write(buffer, to_js(data))

    def read(self, buffer: int, size: int) -> Awaitable[bytes]:
        return in_background(_bytes(self.bridge.read(buffer, size)))

    async def create_replay(self, replay: Replay) -> int:
        return int(await _settled(self.bridge.createReplay(json.dumps(replay))))

    def destroy(self, handle: int) -> None:
        self.bridge.destroy(handle)

    def run(self, replay: int, times: int, feeds: memoryview) -> Awaitable[bytes]:
        return in_background(_bytes(self.bridge.run(replay, times, to_js(feeds))))

    async def profile(self, replay: int) -> list[float]:
        return list(await _settled(self.bridge.profile(replay)))
