"""The WebGPU back end. A graph is prepared, fused, given memory, written as WGSL, and replayed on the device."""

from chalklm.backends.webgpu.backend import WebGPUBackend, open_webgpu

__all__ = ["WebGPUBackend", "open_webgpu"]
