"""A lowered graph with its buffers, recorded on the device and ready to replay."""

import weakref
from collections.abc import Awaitable
from typing import Any

import numpy as np

from chalklm.backends.base import Arrays, BackendError, in_background
from chalklm.backends.gpu import RecordedProgram
from chalklm.backends.tables import join_feeds, split_results
from chalklm.backends.webgpu.bindings import MOST_ARGUMENTS
from chalklm.backends.webgpu.buffers import Buffers
from chalklm.backends.webgpu.device import Dispatch, Replay, Shader
from chalklm.backends.webgpu.lowering import Lowered
from chalklm.graph import Node, Variable

# One submit holds about this much work, far below what a watchdog allows, and leaves the desktop its turns.
SUBMIT_SECONDS = 0.03
MOST_DISPATCHES = 400  # in one submit, so that the device can start while the rest are encoded


class WebGPUProgram(RecordedProgram):
    def __init__(self, lowered: Lowered, buffers: Buffers) -> None:
        super().__init__(lowered.graph)
        self.lowered, self.buffers, self.device = lowered, buffers, buffers.device
        self._replay = -1
        self._owned: list[int] = []
        self._scratch: list[int] = []
        self._free = weakref.finalize(self, _free, buffers, self._owned, self._scratch)
        self._free.atexit = False

    async def record(self) -> None:
        graph, memory, sources = self.lowered.graph, self.lowered.memory, self.lowered.sources
        self._scratch += self.buffers.scratch.borrow([slot.size for slot in memory.scratch])
        scratch = dict(zip(memory.scratch, self._scratch, strict=True))
        handles = {owner: [scratch[slot] for slot in slots] for owner, slots in memory.slots.items()}
        handles.update({node: self._allocate(node) for node in memory.given})
        arguments = np.zeros((max(len(sources), 1), MOST_ARGUMENTS), np.uint32)
        numbers: dict[str, int] = {}
        shaders: list[Shader] = []
        dispatches: list[Dispatch] = []
        for n, (source, (kernel, launch)) in enumerate(zip(sources, self.lowered.steps, strict=True)):
            arguments[n, : len(source.arguments)] = source.arguments
            if numbers.setdefault(source.code, len(shaders)) == len(shaders):
                shaders.append({"code": source.code, "bindings": source.kinds})
            work = launch.flops + 10 * self.lowered.traffic(kernel)  # a GPU does about ten flops in a byte's time
            load = max(work / self.lowered.target.choices.flops / SUBMIT_SECONDS, 1 / MOST_DISPATCHES)
            bound = [handle for owner in source.owners for handle in handles[owner]]
            dispatches.append({"shader": numbers[source.code], "buffers": bound, "groups": source.groups, "load": load})
        self._owned.append(table := self.device.create_buffer(arguments.nbytes))
        self.device.write(table, arguments.reshape(-1).view(np.uint8).data)
        feeds, results = (
            [span for x in nodes.values() for span in self.buffers.spans(handles[memory.places[x][0]], x.size)]
            for nodes in (graph.inputs, graph.outputs)
        )
        early = self.lowered.steps_to_outputs()
        replay = Replay(
            shaders=shaders, dispatches=dispatches, arguments=table, feeds=feeds, results=results, early=early
        )
        self._replay = await self.device.create_replay(replay)
        self._owned.append(self._replay)

    def _allocate(self, node: Node) -> list[int]:
        if isinstance(node, Variable):
            return self.buffers.variables[node]
        handles = self.buffers.create(node.size)
        self._owned += handles
        if node.op == "constant":
            self.buffers.write(handles, node.attrs["values"])
        return handles

    def run(self, feeds: Arrays | None = None, times: int = 1) -> Awaitable[Arrays]:
        self.starting()
        inputs = self.lowered.graph.inputs
        table = join_feeds((np.reshape((feeds or {})[name], (times, inputs[name].size)) for name in inputs), times)
        return in_background(self._split(self.device.run(self._replay, times, table.view(np.uint8).data), times))

    async def _split(self, results: Awaitable[bytes], times: int) -> Arrays:
        outputs = self.lowered.graph.outputs
        found = split_results(await results, {name: node.size for name, node in outputs.items()}, times)
        return {name: found[name].reshape(times, *node.shape) for name, node in outputs.items()}

    async def profile(self, feeds: Arrays) -> list[dict[str, Any]]:
        if not self.device.adapter.timestamps:
            raise BackendError("This adapter has no timestamp queries, so its kernels cannot be timed one by one.")
        await self.run(feeds)
        times = await self.device.profile(self._replay)
        return [
            {"name": kernel.name, "seconds": seconds, "flops": launch.flops, "bytes": self.lowered.traffic(kernel)}
            for (kernel, launch), seconds in zip(self.lowered.steps, times, strict=True)
        ]

    def close(self) -> None:
        self._free()


def _free(buffers: Buffers, owned: list[int], scratch: list[int]) -> None:
    buffers.destroy(owned)
    buffers.scratch.give_back(scratch)
