"""A whole plan, and the rewrites that every back end shares."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping

from chalklm.graph.node import Node, marked
from chalklm.graph.packed import Storage
from chalklm.graph.variable import Variable

# Each fused op in terms of simpler ones. The ops fill this in; a back end with no kernel for an op runs this.
DEFINITIONS: dict[str, Callable[[Node], Node]] = {}


def ancestry(roots: Iterable[Node], after: int = -1) -> list[Node]:
    """The roots and all that they depend on, oldest first, leaving out nodes up to the serial `after`."""
    seen: set[Node] = set()
    waiting = list(roots)
    while waiting:
        node = waiting.pop()
        if node not in seen and node.serial > after:
            seen.add(node)
            waiting.extend(node.inputs)
    return sorted(seen, key=lambda node: node.serial)


def descendants(sources: Iterable[Node], nodes: Iterable[Node]) -> set[Node]:
    """The sources, and those of the nodes that depend on one. The nodes come oldest first."""
    found = set(sources)
    for node in nodes:
        if not found.isdisjoint(node.inputs):
            found.add(node)
    return found


def replaced(results: Iterable[Node], swaps: Mapping[Node, Node]) -> list[Node]:
    """The results as they would be with other nodes in the place of some that they depend on."""
    results, new = list(results), dict(swaps)
    for node in ancestry(results):
        if node not in new and not new.keys().isdisjoint(node.inputs):
            new[node] = node.with_inputs([new.get(source, source) for source in node.inputs])
    return [new.get(result, result) for result in results]


class Graph:
    """A pure function from inputs and old state to outputs and new state."""

    def __init__(self, outputs: Mapping[str, Node], updates: Mapping[Variable, Node] | None = None) -> None:
        self.outputs = dict(outputs)
        self.updates = dict(updates or {})
        self.nodes = ancestry([*self.outputs.values(), *self.updates.values()])
        self.inputs: dict[str, Node] = {node.attrs["name"]: node for node in self.nodes if node.op == "input"}
        read = [node for node in self.nodes if isinstance(node, Variable)]
        self.variables = list(dict.fromkeys([*read, *self.updates]))

    def packed(self) -> dict[Node, Storage]:
        """The variables that it would read packed. One that it updates is widened to f32 when it is compiled."""
        return {x: x.storage for x in self.variables if x.storage != "f32" and x not in self.updates}

    def rewrite(self, rule: Callable[[Node], Node]) -> Graph:
        """Put each op through `rule`, in order. The node that it gets already has rewritten inputs."""
        new = _rewrite(self.nodes, rule)
        return Graph(
            {name: new.get(node, node) for name, node in self.outputs.items()},
            {variable: new.get(node, node) for variable, node in self.updates.items()},
        )

    def swapping(self, swaps: Mapping[Node, Node]) -> Graph:
        """With other nodes in the place of these."""
        new = replaced([*self.outputs.values(), *self.updates.values()], swaps)
        outputs, updates = new[: len(self.outputs)], new[len(self.outputs) :]
        return Graph(dict(zip(self.outputs, outputs, strict=True)), dict(zip(self.updates, updates, strict=True)))

    def structure(self) -> Hashable:
        """Equal for two graphs that do the same to the same variables."""
        places = {node: n for n, node in enumerate(self.nodes)}

        def form(node: Node) -> Hashable:
            attrs = node.attrs["values"].tobytes() if node.op == "constant" else tuple(node.attrs.values())
            return node.op, node.shape, node.relaxed, attrs, tuple(map(places.get, node.inputs))

        ends = [(key, places[node]) for each in (self.outputs, self.updates) for key, node in each.items()]
        return (*(node if isinstance(node, Variable) else form(node) for node in self.nodes), *ends)

    def expand(self, has_kernel: Callable[[Node], bool]) -> Graph:
        """Replace the fused ops that have no kernel by their definitions."""

        def rule(node: Node) -> Node:
            if node.op not in DEFINITIONS or has_kernel(node):
                return _skip_concat(node)
            defined = DEFINITIONS[node.op](node)
            return _rewrite(ancestry([defined], after=node.serial), rule).get(defined, defined)

        return self.rewrite(rule)


def bytes_of(given: Iterable[Node], graphs: Iterable[Graph]) -> int:
    """The memory that these nodes take while those graphs are in use."""
    updated = {variable for graph in graphs for variable in graph.updates}
    return sum(x.nbytes if isinstance(x, Variable) and x not in updated else 4 * x.size for x in given)


def _rewrite(nodes: list[Node], rule: Callable[[Node], Node]) -> dict[Node, Node]:
    new: dict[Node, Node] = {}
    for node in nodes:
        if node.inputs:
            copy = node.with_inputs([new.get(source, source) for source in node.inputs])
            with marked(node.relaxed, node.scope):
                new[node] = rule(copy)
    return new


def _skip_concat(node: Node) -> Node:
    """A slice that takes back one part of a concat is that part."""
    if node.op == "slice" and node.attrs["step"] == 1 and (whole := node.inputs[0]).op == "concat":
        axis, start = node.attrs["axis"], 0
        for part in whole.inputs if whole.attrs["axis"] == axis else ():
            if start == node.attrs["start"] and part.shape == node.shape:
                return part
            start += part.shape[axis]
    return node
