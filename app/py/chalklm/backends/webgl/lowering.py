"""From a graph to draws with planned textures. Nothing here touches the device."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from chalklm.backends.webgl.device import Adapter
from chalklm.backends.webgl.layout import Layout
from chalklm.backends.webgl.passes import Pass, anchor_pass, product_layout
from chalklm.backends.webgl.prepare import prepare
from chalklm.compiler.fusion import Kernel, Rules, fuse, sharing_work
from chalklm.compiler.memory import Room, Slot, plan_memory
from chalklm.compiler.rewriting import roundable
from chalklm.graph import Graph, Node, Storage, Variable
from chalklm.graph.kinds import GIVEN, VIEWS

SAMPLERS = 16  # what every WebGL2 has
_RULES = Rules(SAMPLERS, lambda node: 1, frozenset({"matmul", "sample"}))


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
    packed: dict[Node, Storage]
    half: bool


def lower(graph: Graph, adapter: Adapter, half: bool) -> Lowered:
    graph = prepare(graph, adapter, half)
    given = [node for node in [*graph.variables, *graph.nodes] if node.op in GIVEN]
    packed = graph.packed()
    layouts = {node: Layout.plain(node.shape, adapter, packed.get(node, "f32")) for node in given}
    fixed = {new: layouts[variable] for variable, new in graph.updates.items()}
    kernels = fuse(graph, _RULES)
    results = {*fixed, *graph.outputs.values()}
    products = [kernel for kernel in kernels if kernel.anchor and kernel.anchor.op == "matmul"]
    suited = {node: layout for node, layout in _left_layouts(products, adapter) if node not in results}
    steps = [step for kernel in kernels for step in _steps(kernel, fixed, suited, adapter)]
    halves = _operands(products) & roundable(graph) - results if half else set()
    layouts.update({node: replace(step.how.layout, half=node in halves) for step in steps for node in step.stores})

    def rooms(node: Node) -> list[Room]:
        """Values take turns in textures of exactly their extent, as all the targets of a draw must be equally large."""
        return [Room(layouts[node].nbytes, (layouts[node].extent, layouts[node].format))]

    planned = plan_memory(graph, steps, {new: variable for variable, new in graph.updates.items()}, rooms)
    return Lowered(graph, steps, layouts, {node: slot for node, (slot,) in planned.slots.items()}, packed, half)


def _stored(node: Node, stored: Container[Node]) -> Node:
    """What is read for an operand."""
    while node not in stored and (node.op in VIEWS or node.op == "relu2"):
        node = node.inputs[0]
    return node


def _operands(products: list[Kernel]) -> set[Node]:
    """Reading them is most of a step's time, so they alone are kept as f16."""
    return {
        _stored(x, each.reads) for each in products if each.anchor and each.anchor.relaxed for x in each.anchor.inputs
    }


def _left_layouts(products: list[Kernel], adapter: Adapter) -> Iterator[tuple[Node, Layout]]:
    """A left operand is read fastest if its rows lie in planes as the product's do: neighbours then read neighbours."""
    for kernel in products:
        assert kernel.anchor is not None
        left, planes = kernel.anchor.inputs[0], product_layout(kernel.anchor, adapter).planes
        node, columns = _stored(left, kernel.reads), left.shape[-1]
        if (
            not (adapter.software or kernel.anchor.attrs["flip_a"] or left.shape[-2] % planes)
            and node.size == left.size
        ):
            yield node, Layout(1, node.size // columns, columns, planes, adapter)


def _steps(kernel: Kernel, fixed: dict[Node, Layout], suited: dict[Node, Layout], adapter: Adapter) -> Iterator[Step]:
    """A draw has few targets, all of one layout, and a variable's layout is fixed. So a kernel may take several."""
    reads, waiting = list(kernel.reads), kernel.stores
    if (anchor := kernel.anchor) is not None:
        how = anchor_pass(anchor, adapter)
        fitting = len(waiting) * how.layout.planes_at_once <= adapter.targets
        if fitting and all(fixed.get(node, how.layout) == how.layout for node in waiting):
            yield Step(how, anchor, reads, waiting)
            return
        yield Step(how, anchor, reads, [anchor])
        reads, waiting = [*reads, anchor], [node for node in waiting if node is not anchor]
    usual = next((fixed[node] for node in waiting if node in fixed), None) or Layout.plain(waiting[0].shape, adapter)
    groups = defaultdict(list)
    for node in waiting:
        groups[fixed.get(node) or suited.get(node, usual)].append(node)
    for layout, nodes in groups.items():
        for stores in _fill_draws(sharing_work(nodes, reads), adapter.targets // layout.planes_at_once):
            yield Step(Pass(layout), None, reads, stores)


def _fill_draws(groups: list[list[Node]], targets: int) -> list[list[Node]]:
    """A group that fits in one draw is never split, since its shared work would then be done twice."""
    draws: list[list[Node]] = []
    for group in groups:
        for part in (group[at : at + targets] for at in range(0, len(group), targets)):
            if draws and len(draws[-1]) + len(part) <= targets:
                draws[-1] += part
            else:
                draws.append(part)
    return draws


def memory(plans: list[Lowered]) -> int:
    """Bytes of texture. Plans share scratch textures, and a variable that any of them updates has two."""
    scratch = {slot: plan.layouts[node].nbytes for plan in plans for node, slot in plan.slots.items()}
    variables = {variable: plan.layouts[variable].nbytes for plan in plans for variable in plan.graph.variables}
    updated = {variable: 2 * plan.layouts[variable].nbytes for plan in plans for variable in plan.graph.updates}
    own = [
        layout.nbytes
        for plan in plans
        for node, layout in plan.layouts.items()
        if node.op in GIVEN and not isinstance(node, Variable)
    ]
    return sum([*scratch.values(), *(variables | updated).values(), *own])
