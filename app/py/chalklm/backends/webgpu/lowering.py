"""From a graph to kernels with planned memory. Nothing here touches the device."""

from dataclasses import dataclass
from functools import cached_property

from chalklm.backends.webgpu.bindings import Bindings
from chalklm.backends.webgpu.choices import Target
from chalklm.backends.webgpu.launches import Launch, launch
from chalklm.backends.webgpu.memory import is_uniform, piece_bytes, piece_length, rounded, words
from chalklm.backends.webgpu.prepare import prepare
from chalklm.backends.webgpu.shaders import Source, write_shader
from chalklm.compiler.fusion import Kernel, Rules, fuse
from chalklm.compiler.memory import Memory, Room, keep_old_values, plan_memory
from chalklm.graph import Graph, Node, Storage
from chalklm.graph.packed import stored_bytes

_REREADS = frozenset({"matmul", "attention", "attention_queries", "attention_keys", "sample", "sample_rows", "scatter"})


@dataclass
class Lowered:
    graph: Graph
    target: Target
    steps: list[tuple[Kernel, Launch]]
    memory: Memory
    halves: set[Node]  # of the owners of memory, those that hold f16
    packed: dict[Node, Storage]

    @cached_property
    def sources(self) -> list[Source]:
        return [
            write_shader(*step, Bindings(self.memory, self.halves, self.packed, self.target.adapter))
            for step in self.steps
        ]

    def steps_to_outputs(self) -> int:
        """How many steps it takes to make them, if that is under half, as for a loss. Otherwise, all the steps."""
        outputs, count = set(self.graph.outputs.values()), len(self.steps)
        made = [n + 1 for n, (kernel, _) in enumerate(self.steps) if not outputs.isdisjoint(kernel.stores)]
        return made[-1] if made and 2 * made[-1] < count else count

    def traffic(self, kernel: Kernel) -> int:
        """Bytes moved, if each buffer is gone through once."""
        return sum(
            stored_bytes(
                kernel.size_read(node),
                "f16" if self.memory.places[node][0] in self.halves else self.packed.get(node, "f32"),
            )
            for node in [*kernel.reads, *kernel.stores]
        )


def lower(graph: Graph, target: Target) -> Lowered:
    graph, length = prepare(graph, target), piece_length(target.adapter)
    packed = graph.packed()
    packs = {part: node for node in graph.nodes if node.op == "pack" for part in node.inputs}

    def buffers(node: Node) -> int:
        return 0 if is_uniform(node) else -(-words(packs.get(node, node).size, packed.get(node, "f32")) // length)

    most = min(target.adapter.buffers, 16)
    for in_place in (True, False):  # an update that cannot be made in place may leave its kernel short of a binding
        kernels = fuse(graph, Rules(most, buffers, _REREADS, in_place))
        overwrites = keep_old_values(graph, kernels)
        bound = ({overwrites.get(node, node) for node in [*kernel.reads, *kernel.stores]} for kernel in kernels)
        if all(sum(map(buffers, {packs.get(node, node) for node in nodes})) <= most for nodes in bound):
            break
    steps = [(kernel, launch(kernel, target)) for kernel in kernels]
    halves = rounded(graph, steps) if target.half else set()

    def rooms(node: Node) -> list[Room]:
        return [Room(size) for size in piece_bytes(node.size, target.adapter, node in halves)]

    return Lowered(graph, target, steps, plan_memory(graph, kernels, overwrites, rooms), halves, packed)
