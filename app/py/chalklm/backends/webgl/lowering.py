"""From a graph to draws with planned textures. Nothing here touches the device."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from chalklm.backends.fusion import Kernel, Rules, fuse
from chalklm.backends.sizes import ceil_div
from chalklm.backends.webgl.device import Adapter, Extent
from chalklm.backends.webgl.layout import Layout
from chalklm.backends.webgl.passes import Pass, anchor_pass
from chalklm.backends.webgl.prepare import prepare
from chalklm.graph import Graph, Node, Variable
from chalklm.graph.kinds import GIVEN

SAMPLERS = 16  # what every WebGL2 has
_RULES = Rules(SAMPLERS, lambda node: 1, frozenset({"matmul", "sample"}))

Slot = tuple[Extent, int]  # one of the scratch textures of a size


@dataclass(frozen=True)
class Step:
    """One shader, drawn once over the layout of its results."""

    how: Pass
    anchor: Node | None
    reads: list[Node]
    stores: list[Node]


@dataclass(frozen=True)
class Lowered:
    graph: Graph
    steps: list[Step]
    layouts: dict[Node, Layout]  # of all that is in a texture
    slots: dict[Node, Slot]  # for values that live for part of a run


def lower(graph: Graph, adapter: Adapter) -> Lowered:
    graph = prepare(graph, adapter)
    given = [node for node in [*graph.variables, *graph.nodes] if node.op in GIVEN]
    layouts = {node: Layout.plain(node.shape, adapter) for node in given}
    fixed = {new: layouts[variable] for variable, new in graph.updates.items()}
    steps = [step for kernel in fuse(graph, _RULES) for step in _steps(kernel, fixed, adapter)]
    layouts.update({node: step.how.layout for step in steps for node in step.stores})
    return Lowered(graph, steps, layouts, _share_textures(graph, steps))


def _steps(kernel: Kernel, fixed: dict[Node, Layout], adapter: Adapter) -> Iterator[Step]:
    """A draw has few targets, all of one layout, and a variable's layout is fixed. So a kernel may take several."""
    reads, waiting = list(kernel.reads), kernel.stores
    if (anchor := kernel.anchor) is not None:
        how = anchor_pass(anchor, adapter)
        fitting = len(waiting) * how.layout.planes <= adapter.targets
        if fitting and all(fixed.get(node, how.layout) == how.layout for node in waiting):
            yield Step(how, anchor, reads, waiting)
            return
        yield Step(how, anchor, reads, [anchor])
        reads, waiting = [*reads, anchor], [node for node in waiting if node is not anchor]
    usual = next((fixed[node] for node in waiting if node in fixed), None) or Layout.plain(waiting[0].shape, adapter)
    groups = defaultdict(list)
    for node in waiting:
        groups[fixed.get(node, usual)].append(node)
    for layout, nodes in groups.items():
        most = adapter.targets - (adapter.targets % 3 if len(nodes) > adapter.targets else 0)  # AdamW's come in threes
        for at in range(ceil_div(len(nodes), most)):
            yield Step(Pass(layout), None, reads, nodes[at * most : (at + 1) * most])


def _share_textures(graph: Graph, steps: list[Step]) -> dict[Node, Slot]:
    """Values take turns in textures of exactly their size, as all the targets of a draw must be equally large."""
    last_use = {node: at for at, step in enumerate(steps) for node in [*step.stores, *step.reads]}
    last_use.update(dict.fromkeys(graph.outputs.values(), len(steps)))
    updates = set(graph.updates.values())
    slots: dict[Node, Slot] = {}
    made: Counter[Extent] = Counter()
    free: dict[Extent, list[Slot]] = defaultdict(list)
    for at, step in enumerate(steps):
        extent = step.how.layout.extent
        for node in (node for node in step.stores if node not in updates):
            if not free[extent]:
                free[extent].append((extent, made[extent]))
                made[extent] += 1
            slots[node] = free[extent].pop()
        for node in [*step.stores, *step.reads]:
            if node in slots and last_use[node] == at:
                free[slots[node][0]].append(slots[node])
    return slots


def memory(plans: list[Lowered]) -> int:
    """Bytes of texture. Plans share scratch textures, and a variable that any of them updates has two."""
    scratch = {slot: plan.layouts[node].length for plan in plans for node, slot in plan.slots.items()}
    variables = {variable: plan.layouts[variable].length for plan in plans for variable in plan.graph.variables}
    updated = {variable for plan in plans for variable in plan.graph.updates}
    own = [
        layout.length
        for plan in plans
        for node, layout in plan.layouts.items()
        if node.op in GIVEN and not isinstance(node, Variable)
    ]
    return 4 * sum([*scratch.values(), *variables.values(), *(variables[variable] for variable in updated), *own])
