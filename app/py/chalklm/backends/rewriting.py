"""What the GPU back ends both use to rewrite a graph for their shaders."""

import math

from chalklm.graph import Graph, Node
from chalklm.graph.kinds import POINTWISE


def copy(node: Node) -> Node:
    return Node("copy", [node], node.shape)


def reshape(node: Node, *shape: int) -> Node:
    return Node("reshape", [node], shape)


def reduction(op: str, x: Node, axis: int) -> Node:
    return Node(op, [x], (*x.shape[:axis], 1, *x.shape[axis + 1 :]), first=axis, last=axis)


def reduction_shape(node: Node) -> tuple[int, int, int]:
    """(outer, length, inner): the sizes before, along and after the axes that are reduced."""
    shape, first, last = node.inputs[0].shape, node.attrs["first"], node.attrs["last"] + 1
    return math.prod(shape[:first]), math.prod(shape[first:last]), math.prod(shape[last:])


def separate_results(graph: Graph) -> Graph:
    """Each result is stored in memory of its own, by a pointwise node."""
    taken: set[Node] = set()

    def own(node: Node) -> Node:
        taken.add(node := copy(node) if node.op not in POINTWISE or node in taken else node)
        return node

    updates = {variable: own(node) for variable, node in graph.updates.items()}
    return Graph({name: own(node) for name, node in graph.outputs.items()}, updates)
