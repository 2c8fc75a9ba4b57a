"""Rewrites a graph into the ops that the shaders have, and cuts long sums into parts that run side by side."""

from chalklm.backends.webgpu.choices import Target
from chalklm.backends.webgpu.memory import piece_length
from chalklm.backends.webgpu.row_products import with_row_products
from chalklm.compiler.caching import cache_in_place
from chalklm.compiler.rewriting import as_reduction, copy, reduction, reduction_shape, reshape, separate_results
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Graph, Node

_SAMPLES = {"sample", "sample_rows"}
_FUSED = {"relu2", "gelu", "pick", "pack", "softmax", "logsumexp", "rms_norm", "rms_norm_gradient", *_SAMPLES}
LARGEST_HEAD = 512
LONGEST_TURNS = 64  # what one thread of a reduction adds up before the sum is cut into parts


def prepare(graph: Graph, target: Target) -> Graph:
    def has_kernel(node: Node) -> bool:
        if node.op == "rope":
            return node.shape[-1] % 4 == 0
        return node.shape[-1] <= LARGEST_HEAD if node.op.startswith("attention") else node.op in _FUSED

    graph = with_row_products(cache_in_place(graph).expand(has_kernel), piece_length(target.adapter))
    return separate_results(graph.rewrite(lambda node: _lower(node, target)).expand(has_kernel))


def _lower(node: Node, target: Target) -> Node:
    if node.op == "matmul":
        return _matmul(node, target)
    if node.op in ("sum", "max"):
        return _reduce(node, target)
    if node.op == "scatter":
        values, count = node.inputs[0].size, node.inputs[1].size
        # A common id makes one thread's work long, so parts are as short as memory for their tables allows.
        parts = max(min(count // 64, 4 * values // node.size, target.choices.width // 256), 1)
        ids = copy(node.inputs[1])  # every thread reads them all, so they are laid side by side first
        return _in_parts(node.with_inputs([node.inputs[0], ids]), count, parts, 16, target)
    if node.op == "attention":
        return Node("attention", node.inputs, node.shape, sides=1, **node.attrs)
    if node.op == "attention_gradient":
        return _attention_gradient(node)
    if node.op == "pack":
        return node.with_inputs([copy(part) for part in node.inputs])
    return node


def _matmul(node: Node, target: Target) -> Node:
    batch, m, n = (1, *node.shape)[-3:]
    k = node.inputs[0].size // (batch * m)
    if m == 1:
        return reshape(_reduce(as_reduction(node), target), *node.shape)
    tile, parts = target.matmul(batch, m, n, k, node.relaxed)
    node.attrs["tile"] = tile
    return _in_parts(node, k, parts, tile.depth, target)


def _in_parts(node: Node, length: int, parts: int, multiple: int, target: Target) -> Node:
    """The op run on stretches of the axis that it sums over, and then the sum of those."""
    stretch = ceil_div(length, parts * multiple) * multiple
    parts = ceil_div(length, stretch)
    shape = node.shape if parts == 1 else (parts, *node.shape)
    partial = Node(node.op, node.inputs, shape, parts=parts, stretch=stretch, **node.attrs)
    if parts == 1:
        return partial
    return reshape(reduction("sum", reshape(partial, parts, node.size), 0), *node.shape)


def _reduce(node: Node, target: Target) -> Node:
    outer, length, inner = reduction_shape(node)
    at_once = 4 * target.lanes(length) if inner == 1 else target.lanes(length, 32)
    turns, threads = ceil_div(length, at_once), outer * ceil_div(inner, 4) * target.lanes(length, 32)
    if turns <= LONGEST_TURNS or (threads >= target.choices.width and turns <= 64 * LONGEST_TURNS):
        return node
    stretch = at_once * max(16, ceil_div(turns, 1024))
    parts = ceil_div(length, stretch)
    x = reshape(node.inputs[0], outer, length, inner)
    if padding := parts * stretch - length:
        nothing = Node("fill", (), (outer, padding, inner), value=0.0 if node.op == "sum" else -3e38)
        x = Node("concat", [x, nothing], (outer, parts * stretch, inner), axis=1)
    partial = reduction(node.op, reshape(x, outer, parts, stretch, inner), 2)
    return reshape(_reduce(reduction(node.op, partial, 1), target), *node.shape)


def _attention_gradient(node: Node) -> Node:
    g, y, q, k, v, *key = node.inputs
    attrs, rows = {"sides": 1, **node.attrs}, y.shape[:-1]
    normalisers = Node("side", [y], (*rows, 1))
    for_q = Node("attention_queries", [q, k, v, g, y, normalisers, *key], y.shape, **attrs)
    notes = Node("side", [for_q], (*rows, 2))
    for_k = Node("attention_keys", [q, k, v, g, notes, *key], y.shape, **attrs)
    for_v = Node("side", [for_k], y.shape)
    return Node("concat", [reshape(part, 1, *y.shape) for part in (for_q, for_k, for_v)], node.shape, axis=0)
