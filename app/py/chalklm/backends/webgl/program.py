"""A lowered graph with its textures, recorded on the device and ready to replay."""

import weakref
from collections.abc import Awaitable, Iterator

from chalklm.backends.base import Arrays, in_background
from chalklm.backends.gpu import RecordedProgram
from chalklm.backends.tables import join_feeds, split_results
from chalklm.backends.webgl.device import Draw, Replay
from chalklm.backends.webgl.lowering import Lowered, Step
from chalklm.backends.webgl.shaders import write_shader
from chalklm.backends.webgl.textures import Textures
from chalklm.compiler.memory import Slot
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Node

MOST_DRAWS = 200  # in one flush, so that the device can start while the rest are sent


class WebGLProgram(RecordedProgram):
    def __init__(self, lowered: Lowered, textures: Textures) -> None:
        super().__init__(lowered.graph)
        self.lowered, self.textures, self.device = lowered, textures, textures.device
        self._replay = 0
        self._owned: list[int] = []
        scratch = set(lowered.slots.values())
        textures.borrow(scratch)
        self._free = weakref.finalize(self, _free, textures, self._owned, scratch)
        self._free.atexit = False

    async def record(self) -> None:
        graph, handles = self.lowered.graph, self._allocate()
        shaders: dict[str, int] = {}
        draws: list[Draw] = []
        for step in self.lowered.steps:
            planes, at_once = step.how.layout.planes, step.how.layout.planes_at_once
            for first in range(0, planes, at_once):
                draws += self._draws(step, range(first, first + at_once), handles, shaders)
        feeds, results = ([handles[node] for node in nodes.values()] for nodes in (graph.inputs, graph.outputs))
        updated = [handles[variable] for variable in graph.updates]
        replay = Replay(shaders=list(shaders), draws=draws, feeds=feeds, results=results, updated=updated)
        self._replay = await self.device.create_replay(replay)
        self._owned.append(self._replay)

    def _allocate(self) -> dict[Node, int]:
        graph = self.lowered.graph
        handles = {node: self.textures.scratch[slot] for node, slot in self.lowered.slots.items()}
        handles.update({variable: self.textures.variables[variable] for variable in graph.variables})
        handles.update({new: -handles[variable] for variable, new in graph.updates.items()})
        for node, layout in self.lowered.layouts.items():
            if node not in handles:
                handles[node] = self.device.create_texture(layout.extent)
                self._owned.append(handles[node])
                if node.op == "constant":
                    self.device.write(handles[node], layout.pack(node.attrs["values"]))
        return handles

    def _draws(self, step: Step, drawn: range, handles: dict[Node, int], shaders: dict[str, int]) -> Iterator[Draw]:
        """One for each page, or several bands of it where a whole page would take too long."""
        code, uniforms = write_shader(step, self.lowered.layouts, drawn)
        planes, (width, height, layers) = step.how.layout.planes, step.how.layout.extent
        fetches = width * (step.how.fetches + planes * (len(uniforms.samplers) + len(step.stores)))  # in one line
        load = fetches / self.device.adapter.flush_fetches
        band = 2 * ceil_div(height, 2 * (int(load * height) + 1))  # fragments run in squares of four
        for page in range(layers // planes):
            for y in range(0, height, band):
                yield Draw(
                    shader=shaders.setdefault(code, len(shaders)),
                    sources=[handles[node] for node in uniforms.samplers],
                    targets=[(handles[node], page * planes + n) for node in step.stores for n in drawn],
                    arguments=[page if owner is None else value for owner, value in uniforms.arguments.items()],
                    viewport=(0, y, width, min(band, height - y)),
                    load=max(load * min(band, height - y), 1 / MOST_DRAWS),
                )

    def run(self, feeds: Arrays | None = None, times: int = 1) -> Awaitable[Arrays]:
        self.starting()
        inputs, layouts = self.lowered.graph.inputs, self.lowered.layouts
        table = join_feeds((layouts[node].pack((feeds or {})[name], times) for name, node in inputs.items()), times)
        return in_background(self._split(self.device.run(self._replay, times, table), times))

    async def _split(self, results: Awaitable[bytes], times: int) -> Arrays:
        outputs, layouts = self.lowered.graph.outputs, self.lowered.layouts
        found = split_results(await results, {name: layouts[node].length for name, node in outputs.items()}, times)
        return {name: layouts[node].unpack(found[name]).reshape(times, *node.shape) for name, node in outputs.items()}

    def close(self) -> None:
        self._free()


def _free(textures: Textures, owned: list[int], scratch: set[Slot]) -> None:
    for handle in reversed(owned):
        textures.device.destroy(handle)
    textures.give_back(scratch)
