"""A lowered graph with its memory, ready to replay."""

import asyncio
import itertools
import weakref
from collections.abc import Awaitable, Iterator, Mapping
from typing import Any

import numpy as np

from chalklm.backends.base import Arrays, Program
from chalklm.backends.scratch import Scratch
from chalklm.backends.tables import join_feeds, split_results
from chalklm.backends.wasm.heap import Heap
from chalklm.backends.wasm.lowering import Lowered
from chalklm.backends.wasm.machine import Replay, Task
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Node, Variable
from chalklm.graph.variable import as_bytes

LEAST_WORK = 500_000  # flops, or some ten microseconds: handing over any less takes longer than doing it
LEAST_RUN = 10**8  # a run with less work gains nothing from threads, and leaves the page a core to draw with
TASKS_A_THREAD = 2  # so that a fast core can take more of a kernel than a slow one


class WasmProgram(Program):
    def __init__(self, lowered: Lowered, heap: Heap, scratch: Scratch, variables: Mapping[Variable, int]) -> None:
        super().__init__(lowered.graph)
        self.lowered, self.heap, self.machine = lowered, heap, heap.machine
        self._owned: list[int] = []
        self._borrowed: list[int] = []
        self._replays: list[int] = []  # one, until it is closed
        self._free = weakref.finalize(self, _free, heap, scratch, self._owned, self._borrowed, self._replays)
        self._free.atexit = False
        try:
            self._borrowed += scratch.borrow(lowered.scratch_sizes(self.machine.threads))
            self._record(variables)
        except BaseException:
            self.close()
            raise

    def _record(self, variables: Mapping[Variable, int]) -> None:
        graph, memory, calls = self.lowered.graph, self.lowered.memory, self.lowered.calls
        scratch = dict(zip(memory.scratch, self._borrowed, strict=False))
        owners = {owner: scratch[slot] for owner, (slot,) in memory.slots.items()}
        for node in memory.given:
            owners[node] = variables[node] if isinstance(node, Variable) else self._own(4 * node.size)
            if node.op == "constant":
                self.machine.write(owners[node], as_bytes(node.attrs["values"]))

        def address(node: Node) -> int:
            owner, start = memory.places[node]
            return owners[owner] + 4 * start

        tables = np.array([address(x) if isinstance(x, Node) else x for call in calls for x in call.table], np.uint32)
        self.machine.write(table := self._own(tables.nbytes), tables.view(np.uint8).data)
        feeds, results = ([(address(x), 4 * x.size) for x in nodes.values()] for nodes in (graph.inputs, graph.outputs))
        workspaces = self._borrowed[len(memory.scratch) :]
        replay = Replay(tasks=list(self._tasks(table)), workspaces=workspaces, feeds=feeds, results=results)
        self._replays.append(self.machine.create_replay(self.lowered.module.encode(), replay))

    def _own(self, size: int) -> int:
        self._owned.append(self.heap.allocate(size))
        return self._owned[-1]

    def _tasks(self, table: int) -> Iterator[Task]:
        """No sum is split among them, so the results are the same however many threads there are."""
        calls, earlier = self.lowered.calls, 0
        works = [call.flops + 4 * call.traffic for call in calls]
        most = TASKS_A_THREAD * self.machine.threads if self.machine.threads > 1 and sum(works) > LEAST_RUN else 1
        for call, work in zip(calls, works, strict=True):
            count = min(call.units, ceil_div(work, LEAST_WORK), most)
            for first, last in itertools.pairwise(call.units * n // count for n in range(count + 1)):
                yield call.function, first, last, table, earlier, earlier + count
            table, earlier = table + 4 * len(call.table), earlier + count

    def run_now(self, feeds: Arrays | None = None, times: int = 1) -> Arrays:
        self.starting()
        inputs, outputs = self.lowered.graph.inputs, self.lowered.graph.outputs
        table = join_feeds((np.reshape((feeds or {})[name], (times, inputs[name].size)) for name in inputs), times)
        data = self.machine.run(self._replays[0], times, as_bytes(table))
        found = split_results(data, {name: node.size for name, node in outputs.items()}, times)
        return {name: found[name].reshape(times, *node.shape) for name, node in outputs.items()}

    def run(self, feeds: Arrays | None = None, times: int = 1) -> Awaitable[Arrays]:
        return asyncio.ensure_future(asyncio.sleep(0, self.run_now(feeds, times)))

    async def profile(self, feeds: Arrays) -> list[dict[str, Any]]:
        await self.run(feeds)
        return [
            {"name": call.kernel.name, "seconds": seconds, "flops": call.flops, "bytes": call.traffic}
            for call, seconds in zip(self.lowered.calls, self.machine.profile(self._replays[0]), strict=True)
        ]

    def close(self) -> None:
        self._free()


def _free(heap: Heap, scratch: Scratch, owned: list[int], borrowed: list[int], replays: list[int]) -> None:
    while replays:
        heap.machine.destroy(replays.pop())
    for address in owned:
        heap.free(address)
    scratch.give_back(borrowed)
