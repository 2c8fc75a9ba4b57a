"""Back ends run graphs. Each knows ops, and none knows a model."""

from typing import Any

from chalklm.backends.base import Backend, BackendError, Program, TooLargeError

__all__ = ["NAMES", "Backend", "BackendError", "Program", "TooLargeError", "open_backend"]

NAMES = ("webgpu", "webgl", "wasm", "numpy")  # in order of preference


async def open_backend(name: str = "auto", bridge: Any = None) -> Backend:
    """`bridge` is the page's bridge to the back end that is named, or for "auto" to WebGPU.

    Outside the browser, WebGPU comes from the `wgpu` package, and WebAssembly from `wasmtime`.
    """
    if name not in ("auto", *NAMES):
        raise BackendError(f"There is no back end called {name!r}. Choose auto, webgpu, webgl, wasm or numpy.")
    if name == "webgl":
        from chalklm.backends.webgl import open_webgl

        return await open_webgl(bridge)
    if name == "wasm":
        from chalklm.backends.wasm import open_wasm

        return open_wasm(bridge)
    if name != "numpy":
        from chalklm.backends.webgpu import open_webgpu

        try:
            return await open_webgpu(bridge)
        except BackendError:
            if name == "webgpu":
                raise
    from chalklm.backends.numpy import NumpyBackend

    return NumpyBackend()
