"""The device in a browser: calls into the page's bridge, app/static/bridge/webgpu.ts."""

import json
from collections.abc import Awaitable
from typing import Any

from pyodide.ffi import to_js

from chalklm.backends.promises import promised_bytes, settled
from chalklm.backends.webgpu.device import Adapter, Replay


class BrowserDevice:
    def __init__(self, bridge: Any) -> None:
        self.bridge = bridge
        self.adapter = Adapter.described(**json.loads(bridge.describe()))

    def create_buffer(self, size: int) -> int:
        return int(self.bridge.createBuffer(size))

    def write(self, buffer: int, data: memoryview) -> None:
        self.bridge.write(buffer, to_js(data))

    def read(self, buffer: int, size: int) -> Awaitable[bytes]:
        return promised_bytes(self.bridge.read(buffer, size))

    async def create_replay(self, replay: Replay) -> int:
        return int(await settled(self.bridge.createReplay(json.dumps(replay))))

    def destroy(self, handle: int) -> None:
        self.bridge.destroy(handle)

    def run(self, replay: int, times: int, feeds: memoryview) -> Awaitable[bytes]:
        return promised_bytes(self.bridge.run(replay, times, to_js(feeds)))

    async def profile(self, replay: int) -> list[float]:
        return list(await settled(self.bridge.profile(replay)))
