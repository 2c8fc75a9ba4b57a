"""From a graph to a WebAssembly module with planned memory. Nothing here runs it."""

from dataclasses import dataclass, field

from chalklm.backends.wasm.assembler import Module
from chalklm.backends.wasm.kernels import KERNELS, elementwise
from chalklm.backends.wasm.writer import Writer
from chalklm.compiler.caching import cache_in_place
from chalklm.compiler.fusion import Kernel, Rules, fuse
from chalklm.compiler.memory import Memory, Room, keep_old_values, plan_memory
from chalklm.compiler.rewriting import as_reduction, copy, is_row_product, separate_results
from chalklm.graph import Graph, Node, Storage
from chalklm.graph.packed import stored_bytes

_FUSED = {"relu2", "gelu", "pick", "pack", *KERNELS}
# A processor fetches ahead along only so many tensors at once.
_RULES = Rules(8, lambda node: int(node.size > 4), frozenset({"matmul"}))


@dataclass(frozen=True)
class Call:
    kernel: Kernel
    function: int
    table: list[Node | int]  # a node stands for its address
    units: int
    flops: int
    workspace: int  # bytes for each thread
    traffic: int  # bytes moved, if each tensor is gone through once


@dataclass
class Lowered:
    graph: Graph
    kernels: list[Kernel]
    memory: Memory
    module: Module
    packed: dict[Node, Storage]
    _calls: dict[Kernel, Call] = field(default_factory=dict)

    def call(self, kernel: Kernel) -> Call:
        """This writes its function into the module."""
        if kernel not in self._calls:
            self._calls[kernel] = _write(kernel, self.module, self.packed)
        return self._calls[kernel]

    @property
    def calls(self) -> list[Call]:
        return [self.call(kernel) for kernel in self.kernels]

    def scratch_sizes(self, threads: int) -> list[int]:
        """The plan's slots, then each thread's workspace. For that, one kernel of each kind and shape is written."""
        kinds = {(kernel.name, kernel.anchor.shape): kernel for kernel in self.kernels if kernel.anchor}
        workspace = max((self.call(kernel).workspace for kernel in kinds.values()), default=0)
        return [slot.size for slot in self.memory.scratch] + [workspace] * threads


def lower(graph: Graph, module: Module) -> Lowered:
    graph = separate_results(cache_in_place(graph).expand(_has_kernel).rewrite(_prepare))
    kernels = fuse(graph, _RULES)
    overwrites = keep_old_values(graph, kernels)
    memory = plan_memory(graph, kernels, overwrites, lambda node: [Room(4 * node.size)])
    return Lowered(graph, kernels, memory, module, graph.packed())


def _has_kernel(node: Node) -> bool:
    return node.shape[-1] % 4 == 0 if node.op == "rope" else node.op in _FUSED


def _prepare(node: Node) -> Node:
    if is_row_product(node):
        return Node("matvec", node.inputs, node.shape, flip_b=node.attrs["flip_b"])
    if node.op == "matmul" and node.shape[-2] == 1:
        return Node("reshape", [as_reduction(node)], node.shape)
    return node.with_inputs([copy(part) for part in node.inputs]) if node.op == "pack" else node


def _write(kernel: Kernel, module: Module, packed: dict[Node, Storage]) -> Call:
    w, anchor = Writer(kernel, module, packed), kernel.anchor
    units, flops = KERNELS[anchor.op](w, anchor) if anchor else elementwise(w, kernel.placed[0])
    table = [entry if isinstance(entry, Node) else entry.operands[1] for entry in w.table]
    traffic = sum(stored_bytes(kernel.size_read(x), packed.get(x, "f32")) for x in [*kernel.reads, *kernel.stores])
    return Call(kernel, module.add(len(w.f.parameters), w.f.body()), table, units, flops, w.workspace, traffic)
