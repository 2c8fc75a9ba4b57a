"""Groups a graph's nodes into kernels.

An *anchor* (a product, a reduction, attention) needs a kernel of its own. Every other op gives one element at a
time, and is either *inlined*, that is worked out again wherever it is read, or *placed*: worked out once, if
possible by the kernel that makes its input, just before that kernel stores its result.

Two ops do no work. A `side` is a further result of the anchor that is its input. A `pack` is the one buffer that
its inputs are stored in.
"""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field

from chalklm.graph import Graph, Node
from chalklm.graph.kinds import GENERATED, GIVEN, POINTWISE, VIEWS

ELEMENT_OPS = POINTWISE | VIEWS | GENERATED | {"concat", "gather", "pick", "rope"}
Reads = dict[Node, bool]  # the stored nodes that something reads; True if element i needs only their element i


@dataclass(frozen=True)
class Rules:
    """What a back end's kernels can do."""

    most_buffers: int
    buffers: Callable[[Node], int]  # how many a stored node takes
    rereads: frozenset[str]  # anchors that read each element many times, so that inlined work would multiply
    in_place: bool = True  # whether to count on an update sharing its variable's buffer


@dataclass(eq=False)
class Kernel:
    anchor: Node | None
    size: int
    reads: Reads
    sides: list[Node] = field(default_factory=list)
    placed: list[Node] = field(default_factory=list)  # worked out element by element, after the anchor
    stores: list[Node] = field(default_factory=list)  # the results that are needed elsewhere

    @property
    def members(self) -> list[Node]:
        return [*filter(None, [self.anchor]), *self.sides, *self.placed]

    def size_read(self, node: Node) -> int:
        """About how many elements it takes. With no anchor, that is its own share of a pack or a table."""
        return node.size if self.anchor else min(node.size, self.size)

    @property
    def name(self) -> str:
        """For a profile. Kernels that do the same work in different layers share it."""
        anchor = self.anchor
        if anchor is None:
            return f"elementwise {'×'.join(map(str, self.placed[0].shape)) or 1}"
        operands = anchor.inputs[: 2 if anchor.op in ("matmul", "matvec") else 1]
        flips = anchor.attrs.get("flip_a"), anchor.attrs.get("flip_b")
        shapes = ["×".join(map(str, x.shape)) + "ᵀ" * bool(flip) for x, flip in zip(operands, flips, strict=False)]
        return f"{anchor.op} {' @ '.join(shapes)}"


def fuse(graph: Graph, rules: Rules) -> list[Kernel]:
    """Outputs, updates and the inputs of a pack must be distinct pointwise nodes."""
    kept = {*graph.outputs.values(), *graph.updates.values()}
    kept.update(part for node in graph.nodes if node.op == "pack" for part in node.inputs)
    inlined, units = _choose_inlined(graph, kept, rules)
    replaces: dict[Node, Node] = {new: variable for variable, new in graph.updates.items() if rules.in_place}

    def fits(reads: Iterable[Node], results: Iterable[Node]) -> bool:
        needed = {*reads, *(replaces.get(node, node) for node in results)}
        return sum(map(rules.buffers, needed)) <= rules.most_buffers

    reads = _find_reads(graph, inlined, fits)
    kernels: list[Kernel] = []
    made_in: dict[Node, int] = {}
    for node in graph.nodes:
        if node in inlined or node.op in GIVEN:
            continue
        if node.op in ("side", "pack"):
            made_in[node] = max(made_in[source] for source in node.inputs)
            kernels[made_in[node]].sides += [node] if node.op == "side" else []
        elif node.op not in ELEMENT_OPS:
            made_in[node] = len(kernels)
            kernels.append(Kernel(node, node.size, dict(reads[node])))
        elif node is (unit := units.get(node, [node]))[-1]:
            together = fits(_merged(reads[member] for member in unit), unit)
            for group in [unit] if together else [[member] for member in unit]:
                at = _place(group, _merged(reads[member] for member in group), kernels, made_in, fits)
                made_in.update(dict.fromkeys(group, at))
    needed = kept.union(*(kernel.reads for kernel in kernels))
    for kernel in kernels:
        kernel.stores = [node for node in kernel.members if node in needed]
    return kernels


def _choose_inlined(graph: Graph, kept: set[Node], rules: Rules) -> tuple[set[Node], dict[Node, list[Node]]]:
    """Also finds *units*: final results that share work, such as a weight and its moments, and so share a kernel."""
    generated: set[Node] = set()
    readers: dict[Node, list[Node]] = {node: [] for node in graph.nodes}
    for node in graph.nodes:
        if node.op in GENERATED or (node.op in ELEMENT_OPS and generated.issuperset(node.inputs)):
            generated.add(node)
        for source in node.inputs:
            readers[source].append(node)

    inlined: set[Node] = set()
    units = {node: [node] for node in kept if not readers[node]}
    hosts: dict[Node, set[Node]] = {}  # the placed nodes and anchors that would work a node out
    repeated: set[Node] = set()  # nodes whose elements would each be worked out many times
    for node in reversed(graph.nodes):
        hosts[node] = set().union(*(hosts[reader] if reader in inlined else [reader] for reader in readers[node]))
        if node.op not in ELEMENT_OPS or node in kept:
            continue
        if any(r.op in ("broadcast", *rules.rereads) or (r in inlined and r in repeated) for r in readers[node]):
            repeated.add(node)
        free = node.op in VIEWS or node.op == "relu2" or node.size == 1 or (node in generated and node.op != "concat")
        once = len(hosts[node]) == 1 or node.op == "rope" or all(reader.op == "slice" for reader in readers[node])
        if free or (once and node not in repeated):
            inlined.add(node)
        elif node not in repeated and all(host in units and host.size == node.size for host in hosts[node]):
            unit = sorted({member for host in hosts[node] for member in units[host]}, key=lambda n: n.serial)
            units.update(dict.fromkeys(unit, unit))
            inlined.add(node)
    return inlined, units


_Fits = Callable[[Iterable[Node], Iterable[Node]], bool]
_DEEPEST = 48  # ops inlined into one another


def _find_reads(graph: Graph, inlined: set[Node], fits: _Fits) -> dict[Node, Reads]:
    """What each node reads. Where that is more than a kernel can bind, some of its inputs are no longer inlined."""
    reads: dict[Node, Reads] = {}
    depth: dict[Node, int] = {}
    for node in graph.nodes:
        aligned = node.op in POINTWISE or node.op == "reshape"
        results = [node, *[Node("side", (), node.shape) for _ in range(node.attrs.get("sides", 0))]]
        while True:
            inner = [source for source in node.inputs if source in inlined]
            found = _merged(reads[source] if source in inlined else {source: True} for source in node.inputs)
            depth[node] = 1 + max((depth[source] for source in inner), default=0)
            if not inner or node.op == "pack" or (depth[node] <= _DEEPEST and (len(found) < 2 or fits(found, results))):
                break
            inlined.remove(max(inner, key=lambda source: (len(reads[source]), depth[source])))
        reads[node] = found if aligned else dict.fromkeys(found, False)
    return reads


def _merged(many: Iterable[Reads]) -> Reads:
    merged: Reads = {}
    for reads in many:
        for node, aligned in reads.items():
            merged[node] = aligned and merged.get(node, True)
    return merged


def _place(group: list[Node], reads: Reads, kernels: list[Kernel], made_in: dict[Node, int], fits: _Fits) -> int:
    """Add to the kernel that makes the latest input, or else to the last one if it has no anchor, or start one."""
    latest = max((made_in[node] for node in reads if node in made_in), default=None)
    last = len(kernels) - 1 if kernels and kernels[-1].anchor is None else None
    for at in (at for at in (latest, last) if at is not None):
        kernel = kernels[at]
        inside = [node for node in reads if made_in.get(node) == at]
        outside = _merged([kernel.reads, {node: reads[node] for node in reads if node not in inside}])
        at_hand = all(reads[node] and node.op not in ("side", "pack") for node in inside)
        if kernel.size == group[0].size and at_hand and fits(outside, [*kernel.members, *group]):
            kernel.reads = outside
            kernel.placed += group
            return at
    kernels.append(Kernel(None, group[0].size, reads, placed=list(group)))
    return len(kernels) - 1


def sharing_work(nodes: list[Node], stored: Container[Node]) -> list[list[Node]]:
    """Sorts a kernel's results into groups that have no work in common, for a back end that must split the kernel."""
    groups: list[tuple[list[Node], set[Node]]] = []
    for node in nodes:
        members, work, waiting = [node], set(), [node]
        while waiting:
            if (part := waiting.pop()) not in work and part not in stored and part.op in POINTWISE:
                work.add(part)
                waiting += part.inputs
        for group in [group for group in groups if not work.isdisjoint(group[1])]:
            groups.remove(group)
            members, work = group[0] + members, work | group[1]
        groups.append((members, work))
    return [members for members, _ in groups]
