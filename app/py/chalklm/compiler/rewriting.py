"""Small rewrites that back ends use to fit a graph to their kernels."""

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


def is_row_product(node: Node) -> bool:
    """Whether it is one row times one matrix, as in generation. A very long row is left to be summed in parts."""
    return node.op == "matmul" and node.size == node.shape[-1] and node.inputs[0].size <= 2**14


def as_reduction(product: Node) -> Node:
    """A row times a matrix is a plain sum. The result has three axes."""
    a, b = product.inputs
    batch = product.size // product.shape[-1]
    axis, spread = (2, (batch, 1, a.size // batch)) if product.attrs["flip_b"] else (1, (batch, a.size // batch, 1))
    matrix = reshape(b, batch, *b.shape[-2:])
    terms = Node("mul", [Node("broadcast", [reshape(a, *spread)], matrix.shape), matrix], matrix.shape)
    return reduction("sum", terms, axis)


def roundable(graph: Graph) -> set[Node]:
    """What mixed precision may keep as f16: it is relaxed, and unlike ids and positions, it depends on a weight."""
    learned: set[Node] = set(graph.variables)
    for node in graph.nodes:
        if not learned.isdisjoint(node.inputs):
            learned.add(node)
    return {node for node in learned.difference(graph.outputs.values()) if node.relaxed}


def separate_results(graph: Graph) -> Graph:
    """Each result is stored in memory of its own, by a pointwise node. A cache that is kept in place is left so."""
    taken: set[Node] = set()

    def own(node: Node) -> Node:
        taken.add(node := copy(node) if node.op not in POINTWISE or node in taken else node)
        return node

    updates = {variable: node if node.attrs.get("in_place") else own(node) for variable, node in graph.updates.items()}
    return Graph({name: own(node) for name, node in graph.outputs.items()}, updates)
