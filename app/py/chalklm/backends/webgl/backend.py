"""Joins the stages of lowering to a device."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from chalklm.backends.base import Backend, Program
from chalklm.backends.webgl.browser import Device
from chalklm.backends.webgl.lowering import Lowered, lower, memory
from chalklm.backends.webgl.program import WebGLProgram
from chalklm.backends.webgl.textures import Textures
from chalklm.graph import Graph, Held, Node, Variable, marked


class WebGLBackend(Backend):
    """All arithmetic is f32. In mixed precision, the operands of products are stored as f16."""

    name = "webgl"

    def __init__(self, device: Device) -> None:
        self.device, self.textures = device, Textures(device)
        self.description, self.software = f"WebGL2 on {device.adapter.name}", device.adapter.software
        self._lowered: WeakKeyDictionary[Graph, Lowered] = WeakKeyDictionary()

    def facts(self) -> dict[str, Any]:
        return asdict(self.device.adapter)

    def lower(self, graph: Graph, half: bool = False) -> Lowered:
        known = self._lowered.get(graph)
        if known is None or (known.half, known.packed) != (half, graph.packed()):
            self._lowered[graph] = lower(graph, self.device.adapter, half)
        return self._lowered[graph]

    async def build(self, graph: Graph, half: bool) -> Program:
        return await WebGLProgram(self.lower(graph, half), self.textures).ready()

    def memory(self, graphs: Sequence[Graph], half: bool = False) -> int:
        return memory([self.lower(graph, half) for graph in graphs])

    async def keeps_overflows(self) -> bool:
        """Mixed precision needs a texture of halves to keep a NaN, which OpenGL does not promise."""
        (weight := Variable((4, 4))).write(np.full((4, 4), 300.0))
        with marked(relaxed=True):
            large = Node("mul", [weight, weight], weight.shape)
            product = Node("matmul", [large, weight], weight.shape, flip_a=False, flip_b=False)
        with closing(await self.compile(Graph({"product": product}), half=True)) as program:
            return not np.isfinite((await program.once())["product"]).any()

    def adopt(self, variable: Variable) -> None:
        self.textures.adopt(variable)

    def release(self, variable: Variable) -> None:
        self.device.destroy(self.textures.variables.pop(variable))

    def write(self, variable: Variable, values: Held) -> None:
        self.textures.write(variable, values)

    async def read(self, variable: Variable) -> Held:
        return await self.textures.read(variable)
