"""Changes to a traced model that ask "what if?"."""

from collections.abc import Mapping

from chalklm.graph import Graph, Node
from chalklm.graph.graph import ancestry
from chalklm.inspection.anatomy import heads_in
from chalklm.ops import Tensor, feed


def replaced(result: Node, swaps: Mapping[Node, Node]) -> Node:
    """`result` as it would be with other nodes in the place of some that it depends on."""
    new = dict(swaps)
    for node in ancestry([result]):
        if node not in new and not new.keys().isdisjoint(node.inputs):
            new[node] = node.with_inputs([new.get(source, source) for source in node.inputs])
    return new.get(result, result)


def with_switches(graph: Graph, time: int) -> tuple[Graph, dict[Node, range]]:
    """The graph with each head multiplied by its number in the feed "switches", and each attention's heads."""
    switches = feed("switches", (sum(heads_in(node, time) for node in graph.nodes),))
    heads: dict[Node, range] = {}

    def rule(node: Node) -> Node:
        if not (count := heads_in(node, time)):
            return node
        first = sum(map(len, heads.values()))
        heads[node] = range(first, first + count)
        x = Tensor(node) if node.op == "attention" else Tensor(node).reshape(count, -1)
        return (x * switches[first : first + count][:, None]).reshape(*node.shape).node

    return graph.rewrite(rule), heads
