"""The WebGL2 back end. Tensors are float textures, and each kernel is a draw that covers its result."""

import sys
from typing import Any

from chalklm.backends.base import Backend, BackendError
from chalklm.backends.gpu import latency_of


async def open_webgl(bridge: Any) -> Backend:
    if sys.platform != "emscripten":
        raise BackendError("WebGL2 exists only in a browser. Choose another back end.")
    if not bridge:
        raise BackendError("This browser offers no WebGL2 with float textures here. Choose another back end.")
    from chalklm.backends.webgl.backend import WebGLBackend
    from chalklm.backends.webgl.browser import Device

    device = Device(bridge)
    backend, probe = WebGLBackend(device), device.create_texture((1, 1, 1))
    backend.latency = await latency_of(lambda: device.read(probe))
    device.destroy(probe)
    backend.prefers_half = not backend.software and await backend.keeps_overflows()
    return backend
