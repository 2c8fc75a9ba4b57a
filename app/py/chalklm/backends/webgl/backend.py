"""Joins the stages of lowering to a device."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from weakref import WeakKeyDictionary

from chalklm.backends.base import Backend, Program
from chalklm.backends.webgl.browser import Device
from chalklm.backends.webgl.lowering import Lowered, lower, memory
from chalklm.backends.webgl.program import WebGLProgram
from chalklm.backends.webgl.textures import Textures
from chalklm.graph import Graph, Held, Variable


class WebGLBackend(Backend):
    """All arithmetic is f32, whatever `half` allows."""

    name = "webgl"

    def __init__(self, device: Device) -> None:
        self.device, self.textures = device, Textures(device)
        self.description, self.software = f"WebGL2 on {device.adapter.name}", device.adapter.software
        self._lowered: WeakKeyDictionary[Graph, Lowered] = WeakKeyDictionary()

    def facts(self) -> dict[str, Any]:
        return asdict(self.device.adapter)

    def lower(self, graph: Graph) -> Lowered:
        if graph not in self._lowered or self._lowered[graph].packed != graph.packed():
            self._lowered[graph] = lower(graph, self.device.adapter)
        return self._lowered[graph]

    async def build(self, graph: Graph, half: bool) -> Program:
        return await WebGLProgram(self.lower(graph), self.textures).ready()

    def memory(self, graphs: Sequence[Graph], half: bool = False) -> int:
        return memory([self.lower(graph) for graph in graphs])

    def adopt(self, variable: Variable) -> None:
        self.textures.adopt(variable)

    def release(self, variable: Variable) -> None:
        self.device.destroy(self.textures.variables.pop(variable))

    def write(self, variable: Variable, values: Held) -> None:
        self.textures.write(variable, values)

    async def read(self, variable: Variable) -> Held:
        return await self.textures.read(variable)
