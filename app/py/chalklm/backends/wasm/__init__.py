"""The back end for a processor. A graph is fused, given memory, written as WebAssembly with SIMD, and replayed."""

from chalklm.backends.wasm.backend import WasmBackend, open_wasm

__all__ = ["WasmBackend", "open_wasm"]
