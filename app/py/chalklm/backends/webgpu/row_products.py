"""A row times a matrix, as in generation. There a dispatch costs more than its arithmetic, so they are made few."""

from collections import defaultdict

from chalklm.compiler.rewriting import is_row_product, reshape
from chalklm.graph import Graph, Node, Variable, marked

MOST_MATRICES = 3  # that one kernel multiplies by the same row


def with_row_products(graph: Graph, most_numbers: int) -> Graph:
    """Makes each such product a "matvec", of (row, *matrices), which has the products side by side.

    Weights of up to `most_numbers` that are multiplied by one row share a matvec. If the row is a multiple of an RMS
    norm, the matvec does the norm too: it has an `epsilon`, and what the norm was given is its last input.
    """
    products = [node for node in graph.nodes if is_row_product(node)]
    if not products:
        return graph
    alike: dict[object, list[Node]] = defaultdict(list)
    for node in products:
        row, matrix = node.inputs
        shares = isinstance(matrix, Variable) and matrix.size <= most_numbers and node.size % 4 == 0
        alike[(_unshaped(row), node.attrs["flip_b"]) if shares else node].append(node)
    starts = [(nodes, at) for nodes in alike.values() for at in range(0, len(nodes), MOST_MATRICES)]
    groups = {nodes[at]: nodes[at : at + MOST_MATRICES] for nodes, at in starts}

    new: dict[Node, Node] = {}
    for node in graph.nodes:
        if node in groups:
            with marked(node.relaxed, node.scope):
                new |= _multiplied(groups[node], new)
        elif node.inputs and node not in new:
            new[node] = node.with_inputs([new.get(source, source) for source in node.inputs])
    outputs = {name: new.get(node, node) for name, node in graph.outputs.items()}
    return Graph(outputs, {variable: new.get(node, node) for variable, node in graph.updates.items()})


def _unshaped(node: Node) -> Node:
    while node.op == "reshape":
        node = node.inputs[0]
    return node


def _multiplied(products: list[Node], new: dict[Node, Node]) -> dict[Node, Node]:
    first, matrices = products[0], [new.get(node.inputs[1], node.inputs[1]) for node in products]
    row, attrs = _unshaped(new.get(first.inputs[0], first.inputs[0])), {"flip_b": first.attrs["flip_b"]}
    norm = _unshaped(row.inputs[0]) if row.op == "mul" else row
    if norm.op == "rms_norm" and norm.size == norm.shape[-1]:
        raw = reshape(norm.inputs[0], *row.shape)
        inputs = [raw if norm is row else row.with_inputs([raw, row.inputs[1]]), *matrices, raw]
        attrs |= norm.attrs
    else:
        inputs = [row, *matrices]
    whole, start, found = Node("matvec", inputs, (sum(node.size for node in products),), **attrs), 0, {}
    for node in products:
        part = whole if node.size == whole.size else Node("slice", [whole], (node.size,), axis=0, start=start, step=1)
        found[node], start = reshape(part, *node.shape), start + node.size
    return found
