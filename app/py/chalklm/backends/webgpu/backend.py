"""Joins the stages of lowering to a device."""

import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any
from weakref import WeakKeyDictionary

from chalklm.backends.base import Backend, BackendError, Program
from chalklm.backends.gpu import latency_of
from chalklm.backends.scratch import shared_bytes
from chalklm.backends.webgpu.buffers import Buffers
from chalklm.backends.webgpu.choices import Choices, Target
from chalklm.backends.webgpu.device import Adapter, Device
from chalklm.backends.webgpu.lowering import Lowered, lower
from chalklm.backends.webgpu.program import WebGPUProgram
from chalklm.backends.webgpu.tuning import choose, suited_to, usual_choices
from chalklm.errors import ChalkError
from chalklm.graph import Graph, Held, Variable
from chalklm.graph.graph import bytes_of


class WebGPUBackend(Backend):
    name = "webgpu"

    def __init__(self, device: Device, chosen: Choices | None = None) -> None:
        adapter = device.adapter
        self.device, self.buffers = device, Buffers(device)
        self.description, self.software = f"WebGPU on {adapter.name}", adapter.software
        # WebGPU does not say how much memory there is. The largest buffer is a fair hint.
        self.memory_limit = min(max(adapter.buffer_bytes, 2**30), 2**32)
        self.chosen, self.tuned = chosen or Choices.untuned(adapter), chosen is not None
        self._lowered: WeakKeyDictionary[Graph, Lowered] = WeakKeyDictionary()

    @property
    def prefers_half(self) -> bool:  # type: ignore[override]
        return self.chosen.half_is_faster

    def lower(self, graph: Graph, half: bool) -> Lowered:
        target = Target(self.device.adapter, self.chosen, half)
        known = self._lowered.get(graph)
        if known is None or (known.target, known.packed) != (target, graph.packed()):
            self._lowered[graph] = lower(graph, target)
        return self._lowered[graph]

    async def build(self, graph: Graph, half: bool) -> Program:
        return await WebGPUProgram(self.lower(graph, half), self.buffers).ready()

    def memory(self, graphs: Sequence[Graph], half: bool = False) -> int:
        plans = [self.lower(graph, half).memory for graph in graphs]
        given = {node for plan in plans for node in plan.given}
        return shared_bytes([slot.size for slot in plan.scratch] for plan in plans) + bytes_of(given, graphs)

    def adopt(self, variable: Variable) -> None:
        self.buffers.adopt(variable)

    def release(self, variable: Variable) -> None:
        self.buffers.destroy(self.buffers.variables.pop(variable))

    def write(self, variable: Variable, values: Held) -> None:
        self.buffers.write(self.buffers.variables[variable], values)

    async def read(self, variable: Variable) -> Held:
        return await self.buffers.read(variable)

    async def tune(self) -> None:
        if not self.tuned:
            self.chosen, self.tuned = await choose(self.device.adapter, self._compile_with, self.latency), True

    async def guess(self, measure: Callable[[], Awaitable[float]]) -> float:
        self.chosen, self.tuned = await usual_choices(self.device.adapter, self._compile_with), True
        flops = await measure()
        self.chosen = self.chosen if self.software else suited_to(self.chosen, flops)
        return flops

    def untuned_twin(self) -> Backend | None:
        twin = WebGPUBackend(self.device)
        twin.latency = self.latency
        return None if self.software else twin

    async def _compile_with(self, graph: Graph, choices: Choices, half: bool) -> Program:
        await self.take(graph.variables)
        return await WebGPUProgram(lower(graph, Target(self.device.adapter, choices, half)), self.buffers).ready()

    def facts(self) -> dict[str, Any]:
        return asdict(self.device.adapter) | asdict(self.chosen)

    def choices(self) -> dict[str, Any]:
        return {"adapter": asdict(self.device.adapter), **asdict(self.chosen)} if self.tuned else {}

    def restore_choices(self, choices: Mapping[str, Any]) -> bool:
        found = dict(choices)
        try:
            if Adapter(**found.pop("adapter", {})) != self.device.adapter:
                return False
            self.chosen, self.tuned = Choices(**found), True
        except (TypeError, ChalkError):  # another version's variants; the tuner will choose again
            return False
        return True


async def open_webgpu(bridge: Any = None) -> WebGPUBackend:
    device: Device
    if sys.platform == "emscripten":
        if not bridge:
            raise BackendError("This browser offers no WebGPU here. Choose another back end.")
        from chalklm.backends.webgpu.browser import BrowserDevice

        device = BrowserDevice(bridge)
    else:
        try:
            from chalklm.backends.webgpu.native import NativeDevice
        except ImportError:
            raise BackendError("WebGPU outside a browser needs the wgpu package: pip install wgpu") from None
        device = NativeDevice()
    backend, probe = WebGPUBackend(device), device.create_buffer(16)
    backend.latency = await latency_of(lambda: device.read(probe, 4))
    device.destroy(probe)
    return backend
