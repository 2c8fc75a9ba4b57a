"""Calls into the page's bridge, app/static/bridge/webgl.ts."""

import json
from collections.abc import Awaitable
from typing import Any

from pyodide.ffi import to_js

from chalklm.backends.promises import promised_bytes, settled
from chalklm.backends.webgl.device import Adapter, Extent, Format, Replay
from chalklm.graph import Array


class Device:
    """Numbers cross as whole textures, layer by layer."""

    def __init__(self, bridge: Any) -> None:
        self.bridge = bridge
        self.adapter = Adapter(**json.loads(bridge.describe()))

    def create_texture(self, extent: Extent, format: Format = "RGBA32F") -> int:
        return int(self.bridge.createTexture(*extent, format))

    def write(self, texture: int, texels: Array) -> None:
        self.bridge.write(texture, to_js(texels.ravel().data))

    def read(self, texture: int) -> Awaitable[bytes]:
        return promised_bytes(self.bridge.read(texture))

    async def create_replay(self, replay: Replay) -> int:
        return int(await settled(self.bridge.createReplay(json.dumps(replay))))

    def destroy(self, handle: int) -> None:
        self.bridge.destroy(handle)

    def run(self, replay: int, times: int, feeds: Array) -> Awaitable[bytes]:
        """Queued at once. Feeds and results are laid out run by run."""
        return promised_bytes(self.bridge.run(replay, times, to_js(feeds.data)))
