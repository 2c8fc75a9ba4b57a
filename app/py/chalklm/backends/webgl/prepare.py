"""Rewrites a graph into the ops that the shaders have, and cuts long sums into parts that run side by side."""

import math

from chalklm.backends.webgl.attention import Attention
from chalklm.backends.webgl.device import Adapter
from chalklm.backends.webgl.packs import through_pack
from chalklm.compiler.rewriting import copy, reduction, reduction_shape, reshape, separate_results
from chalklm.compiler.sizes import ceil_div, power_of_two
from chalklm.graph import Graph, Node, Variable

REDUCTIONS = ("sum", "max", "logsumexp")
ROW_OPS = ("softmax", "rms_norm", "rms_norm_gradient")
SAMPLE_BITS, SAMPLE_ROUNDS = 6, 5  # a probability has 30 bits that can be set
LONG_LOOP, LONGEST_LOOP = 128, 2048  # turns: what is worth cutting where fragments are few, and what is always cut
MANY_ROWS = 256  # from here up, a product reads its weight often enough to pay for a copy in halves
_FUSED = {"relu2", "gelu", "pick", "sample", "logsumexp"}


def prepare(graph: Graph, adapter: Adapter, half: bool) -> Graph:
    def has_kernel(node: Node) -> bool:
        if node.op in ROW_OPS:
            return adapter.repeats_rows(node.size, node.shape[-1])
        return node.shape[-1] % 4 == 0 if node.op == "rope" else node.op in _FUSED

    if half:
        graph = _with_rounded_weights(graph)
    attention = Attention(adapter)
    rules = {"attention": attention.forward, "attention_gradient": attention.backward}
    graph = graph.rewrite(lambda node: rules.get(node.op, through_pack)(node))
    return separate_results(graph.expand(has_kernel).rewrite(lambda node: _cut(node, adapter)))


def _with_rounded_weights(graph: Graph) -> Graph:
    """A product of many rows reads a copy of its weight, which mixed precision keeps as f16."""
    copies: dict[Node, Node] = {}

    def rule(node: Node) -> Node:
        if not (node.op == "matmul" and node.relaxed and node.shape[-2] >= MANY_ROWS):
            return node
        rows, weight = node.inputs
        if not (isinstance(weight, Variable) and weight.storage == "f32"):
            return node
        return node.with_inputs([rows, copies.setdefault(weight, copy(weight))])

    return graph.rewrite(rule)


def loop_turns(node: Node) -> int:
    """The length of the loop in an op that sums. A turn takes four terms, but in a reduction down columns only one."""
    if node.op in REDUCTIONS:
        _, length, inner = reduction_shape(node)
        return length if inner > 1 else ceil_div(length, 4)
    first = node.inputs[0]
    return ceil_div(first.shape[-1 if node.op == "matmul" and not node.attrs["flip_a"] else -2], 4)


def _cut(node: Node, adapter: Adapter) -> Node:
    if node.op == "sample":
        return _sample(node, adapter)
    if node.op == "logsumexp" and not node.attrs:
        node = reduction(node.op, node.inputs[0], len(node.shape) - 1)
    if node.op in REDUCTIONS:
        turns = loop_turns(node)
        fragments = node.size if reduction_shape(node)[2] == 1 else ceil_div(node.size, 4)
        few = turns > LONG_LOOP and fragments < adapter.crowd // 8
        return _in_parts(node, ceil_div(turns, min(math.isqrt(turns), LONG_LOOP // 2)) if few else 1, adapter)
    if node.op in ("matmul", "scatter"):
        turns, fragments = loop_turns(node), ceil_div(node.size, 4 * min(node.shape[-2], 8))
        wanted = power_of_two(min(adapter.crowd // fragments, turns // 32, LONG_LOOP) + 1) // 2
        return _in_parts(node, wanted if turns >= LONG_LOOP else 1, adapter)
    return node


def _in_parts(node: Node, parts: int, adapter: Adapter) -> Node:
    """The op run on stretches of its loop, and then over the results of those."""
    turns = loop_turns(node)
    stretch = ceil_div(turns, max(parts, ceil_div(turns, LONGEST_LOOP)))
    parts = ceil_div(turns, stretch)
    partial = Node(node.op, node.inputs, (parts, *node.shape), stretch=stretch, **node.attrs)
    return _joined(partial, node.op if node.op in REDUCTIONS else "sum", adapter)


def _joined(partial: Node, op: str, adapter: Adapter) -> Node:
    whole = partial if partial.shape[0] == 1 else _cut(reduction(op, partial, 0), adapter)
    return reshape(whole, *partial.shape[1:])


def _sample(node: Node, adapter: Adapter) -> Node:
    """See sample.glsl."""
    turns = ceil_div(node.inputs[0].size, 4)
    stretch = min(max(math.isqrt(turns), LONG_LOOP // 2), turns)
    parts = ceil_div(turns, stretch)

    def stage(name: str, number: int, shape: tuple[int, ...], *earlier: Node) -> Node:
        return Node("sample", [*node.inputs, *earlier], shape, stage=name, round=number, stretch=stretch)

    tallies: list[Node] = []
    for number in range(SAMPLE_ROUNDS):
        tallies = [_joined(stage("tally", number, (parts, 2**SAMPLE_BITS, 4), *tallies), "sum", adapter)]
    shares = [stage("share", SAMPLE_ROUNDS, (parts, 1, 1), *tallies)] if parts > 1 else []
    return stage("choose", SAMPLE_ROUNDS, (1,), *tallies, *shares)
