"""Joins the stages of lowering to a machine."""

import sys
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalklm.backends.base import Backend, BackendError, Program
from chalklm.backends.scratch import Scratch, shared_bytes
from chalklm.backends.wasm.assembler import Function, Module
from chalklm.backends.wasm.heap import Heap
from chalklm.backends.wasm.lowering import Lowered, lower
from chalklm.backends.wasm.machine import Machine
from chalklm.backends.wasm.program import WasmProgram
from chalklm.graph import Graph, Held, Variable
from chalklm.graph.graph import bytes_of
from chalklm.graph.variable import as_bytes


class WasmBackend(Backend):
    """All arithmetic is f32, whatever `half` allows."""

    name = "wasm"
    software = answers_at_once = True

    def __init__(self, machine: Machine, relaxed: bool) -> None:
        self.machine, self.relaxed, self.heap = machine, relaxed, Heap(machine)
        self.scratch = Scratch(self.heap.allocate, self.heap.free)
        threads = f"{machine.threads} threads" if machine.threads > 1 else "one thread"
        self.description = f"WebAssembly with {'relaxed ' * relaxed}SIMD on {threads}"
        self._addresses: weakref.WeakKeyDictionary[Variable, int] = weakref.WeakKeyDictionary()
        self._rooms: weakref.WeakKeyDictionary[Variable, tuple[int, Callable[[], object]]] = weakref.WeakKeyDictionary()
        self._lowered: weakref.WeakKeyDictionary[Graph, Lowered] = weakref.WeakKeyDictionary()

    def lower(self, graph: Graph) -> Lowered:
        if graph not in self._lowered or self._lowered[graph].packed != graph.packed():
            self._lowered[graph] = lower(graph, Module(self.relaxed, shared=self.machine.threads > 1))
        return self._lowered[graph]

    async def build(self, graph: Graph, half: bool) -> Program:
        return WasmProgram(self.lower(graph), self.heap, self.scratch, self._addresses)

    def memory(self, graphs: Sequence[Graph], half: bool = False) -> int:
        plans = [self.lower(graph) for graph in graphs]
        given = {node for plan in plans for node in plan.memory.given}
        scratch = shared_bytes(plan.scratch_sizes(self.machine.threads) for plan in plans)
        return scratch + bytes_of(given, graphs)

    def facts(self) -> dict[str, Any]:
        return {"relaxed_simd": self.relaxed, "threads": self.machine.threads}

    def adopt(self, variable: Variable) -> None:
        size, free = self._rooms.get(variable, (None, lambda: None))
        if size != variable.nbytes:  # it is new, or its storage has changed
            self._addresses[variable] = address = self.heap.allocate(variable.nbytes)
            free()
            finaliser = weakref.finalize(variable, _free, weakref.ref(self.heap), address)
            finaliser.atexit, self._rooms[variable] = False, (variable.nbytes, finaliser)
        self.machine.clear(self._addresses[variable], variable.nbytes)

    def release(self, variable: Variable) -> None:
        """Its place is kept for it, since a program may still write there. The memory cannot shrink in any case."""

    def write(self, variable: Variable, values: Held) -> None:
        self.machine.write(self._addresses[variable], as_bytes(values))

    def read_now(self, variable: Variable) -> Held:
        data = self.machine.read(self._addresses[variable], variable.nbytes)
        return variable.from_bytes(np.frombuffer(data, np.uint8).copy())

    async def read(self, variable: Variable) -> Held:
        return self.read_now(variable)


def _free(heap: "weakref.ref[Heap]", address: int) -> None:
    """A variable that has moved to another back end must not keep this one's memory alive."""
    if alive := heap():
        alive.free(address)


def _probe(relaxed: bool) -> bytes:
    module, f = Module(relaxed, shared=False), Function(1, relaxed)
    f.store(f.parameters[0], f.constant(1.0).times_plus(2.0, 3.0))
    module.add(1, f.body())
    return module.encode()


def open_wasm(bridge: Any = None) -> WasmBackend:
    machine: Machine
    if sys.platform == "emscripten":
        if not bridge:
            raise BackendError("WebAssembly cannot be opened from here. Choose another back end.")
        from chalklm.backends.wasm.browser import BrowserMachine

        machine = BrowserMachine(bridge)
    else:
        try:
            from chalklm.backends.wasm.native import NativeMachine
        except ImportError:
            raise BackendError("WebAssembly outside a browser needs a package: pip install wasmtime") from None
        machine = NativeMachine()
    if not machine.accepts(_probe(relaxed=False)):
        raise BackendError("This browser's WebAssembly has no SIMD. Update it, or choose another back end.")
    return WasmBackend(machine, machine.accepts(_probe(relaxed=True)))
