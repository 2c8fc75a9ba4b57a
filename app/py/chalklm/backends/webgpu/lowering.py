"""From a graph to kernels with planned memory. Nothing here touches the device."""

from dataclasses import dataclass
from functools import cached_property

from chalklm.backends.fusion import Kernel, Rules, fuse
from chalklm.backends.webgpu.choices import Target
from chalklm.backends.webgpu.launches import Launch, launch
from chalklm.backends.webgpu.memory import Memory, is_uniform, keep_old_values, piece_length, plan_memory
from chalklm.backends.webgpu.prepare import prepare
from chalklm.backends.webgpu.shaders import Source, write_shader
from chalklm.graph import Graph, Node

_REREADS = frozenset({"matmul", "attention", "attention_queries", "attention_keys", "sample", "scatter"})


@dataclass
class Lowered:
    graph: Graph
    target: Target
    steps: list[tuple[Kernel, Launch]]
    memory: Memory

    @cached_property
    def sources(self) -> list[Source]:
        return [write_shader(kernel, how, self.memory, self.target) for kernel, how in self.steps]

    def traffic(self, kernel: Kernel) -> int:
        """Bytes moved, if each buffer is gone through once. Of a pack, a kernel takes only its own share."""
        return sum(
            (kernel.size if node.op == "pack" and kernel.anchor is None else node.size)
            * (2 if self.memory.places[node][0].half else 4)
            for node in [*kernel.reads, *kernel.stores]
        )


def lower(graph: Graph, target: Target) -> Lowered:
    graph, length = prepare(graph, target), piece_length(target.adapter)
    packs = {part: node for node in graph.nodes if node.op == "pack" for part in node.inputs}

    def buffers(node: Node) -> int:
        return 0 if is_uniform(node) else -(-packs.get(node, node).size // length)

    most = min(target.adapter.buffers, 16)
    for in_place in (True, False):  # an update that cannot be made in place may leave its kernel short of a binding
        kernels = fuse(graph, Rules(most, buffers, _REREADS, in_place))
        overwrites = keep_old_values(graph, kernels)
        bound = ({overwrites.get(node, node) for node in [*kernel.reads, *kernel.stores]} for kernel in kernels)
        if all(sum(map(buffers, {packs.get(node, node) for node in nodes})) <= most for nodes in bound):
            break
    steps = [(kernel, launch(kernel, target)) for kernel in kernels]
    return Lowered(graph, target, steps, plan_memory(graph, overwrites, steps, target))


def describe(kernel: Kernel) -> str:
    """A name for the profile. Kernels that do the same work in different layers share it."""
    anchor = kernel.anchor
    if anchor is None:
        return f"elementwise {'×'.join(map(str, kernel.placed[0].shape)) or 1}"
    operands = anchor.inputs[: 2 if anchor.op == "matmul" else 1]
    flips = anchor.attrs.get("flip_a"), anchor.attrs.get("flip_b")
    shapes = ["×".join(map(str, x.shape)) + "ᵀ" * bool(flip) for x, flip in zip(operands, flips, strict=False)]
    return f"{anchor.op} {' @ '.join(shapes)}"
