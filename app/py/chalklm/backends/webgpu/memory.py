"""Decides where each stored value lives, and which values can take turns in one buffer."""

from dataclasses import dataclass, field

from chalklm.backends.fusion import Kernel
from chalklm.backends.sizes import ceil_div
from chalklm.backends.webgpu.choices import Target
from chalklm.backends.webgpu.device import Adapter
from chalklm.backends.webgpu.launches import Launch
from chalklm.graph import Graph, Node
from chalklm.graph.kinds import GIVEN


def piece_length(adapter: Adapter) -> int:
    """A tensor with more elements than one binding holds is spread over several buffers."""
    return 1 << (min(adapter.binding_bytes, adapter.buffer_bytes, 2**30) // 4).bit_length() - 1


def piece_bytes(size: int, adapter: Adapter, half: bool = False) -> list[int]:
    length, padded = piece_length(adapter), ceil_div(size, 4) * 4
    return [ceil_div(min(length, padded - start), 8 if half else 4) * 16 for start in range(0, padded, length)]


def is_uniform(node: Node) -> bool:
    return node.op == "input" and node.size <= 4


@dataclass(eq=False)
class Storage:
    node: Node  # a variable, an input, a constant, or a value that lives for part of a run
    half: bool = False
    slots: list[int] = field(default_factory=list)  # for the last kind: the scratch buffer of each piece


@dataclass
class Memory:
    places: dict[Node, tuple[Storage, int]]  # the storage, and the element at which the node starts in it
    scratch: list[int]  # bytes of each scratch buffer


def keep_old_values(graph: Graph, kernels: list[Kernel]) -> dict[Node, Node]:
    """Gives the variable that each updating node overwrites.

    Where the old value is still needed, the new one goes elsewhere first, and a kernel is added to copy it over.
    """
    last_read = {node: at for at, kernel in enumerate(kernels) for node in kernel.reads}
    made_in = {node: at for at, kernel in enumerate(kernels) for node in kernel.stores}
    overwrites: dict[Node, Node] = {}
    for variable, new in graph.updates.items():
        at = made_in[new]
        if last_read.get(variable, at) > at or not kernels[at].reads.get(variable, True):
            source, new = new, Node("copy", [new], new.shape)
            kernels.append(Kernel(None, new.size, {source: True}, placed=[new], stores=[new]))
        overwrites[new] = variable
    return overwrites


def plan_memory(
    graph: Graph, overwrites: dict[Node, Node], steps: list[tuple[Kernel, Launch]], target: Target
) -> Memory:
    places = {node: (Storage(node), 0) for node in [*graph.variables, *graph.nodes] if node.op in {*GIVEN, "pack"}}
    places.update({new: places[variable] for new, variable in overwrites.items()})
    learned: set[Node] = set(graph.variables)  # unlike ids and positions, these can stand rounding
    for node in graph.nodes:
        if not learned.isdisjoint(node.inputs):
            learned.add(node)
        start = 0
        for part in node.inputs if node.op == "pack" else ():
            places[part], start = (places[node][0], start), start + part.size

    outputs = set(graph.outputs.values())
    spans: dict[Storage, list[int]] = {}
    for at, (kernel, launch) in enumerate(steps):
        for node in kernel.stores:
            if node not in places:
                half = target.half and node in learned and node not in outputs and _can_round(node, launch)
                places[node] = Storage(node, half), 0
        for node in [*kernel.stores, *kernel.reads]:
            spans.setdefault(places[node][0], [at, at])[1] = at
    for node in outputs:
        spans[places[node][0]][1] = len(steps)
    return Memory(places, _share({s: span for s, span in spans.items() if s.node.op not in GIVEN}, target.adapter))


def _can_round(node: Node, launch: Launch) -> bool:
    """Halves are stored four at a time. Partial sums and the normalisers of a softmax stay exact."""
    exact = node.attrs.get("parts", 1) > 1 or node.op in ("sum", "max", "logsumexp")
    return node.relaxed and not exact and launch.columns % 4 == 0 and bool(node.shape) and node.shape[-1] % 4 == 0


def _share(spans: dict[Storage, list[int]], adapter: Adapter) -> list[int]:
    """Largest first, each piece takes the smallest buffer that is free for its whole life."""
    pieces = []
    for storage, (first, last) in spans.items():
        sizes = piece_bytes(storage.node.size, adapter, storage.half)
        storage.slots = [0] * len(sizes)
        pieces += [(size, (2 << last) - (1 << first), storage, n) for n, size in enumerate(sizes)]
    scratch: list[int] = []
    busy: list[int] = []  # a bit for each kernel
    for size, life, storage, n in sorted(pieces, key=lambda piece: -piece[0]):
        slot = next((slot for slot in reversed(range(len(busy))) if not busy[slot] & life), len(busy))
        if slot == len(busy):
            scratch.append(size)
            busy.append(0)
        busy[slot] |= life
        storage.slots[n] = slot
    return scratch
