"""LoRA as a rewrite of the graph, so that no model has to mention it.

Wherever a weight W is read, W + A @ B is meant. That sum is as large as W, and so would its gradient be, so products
and look-ups go through the thin A and B instead.
"""

from collections.abc import Mapping

from chalklm.graph import Node, current_trace, tracing
from chalklm.graph.graph import ancestry
from chalklm.ops import Tensor

Pairs = Mapping[Node, tuple[Tensor, Tensor]]  # A and B, by the weight that they cover


def add_low_rank(result: Tensor, pairs: Pairs, scale: float) -> Tensor:
    """`result` as it would be with A @ B * scale added to each weight. The trace's module results follow."""
    results = current_trace().results
    new: dict[Node, Node] = {}
    for node in ancestry([result.node, *results.values()]):
        if any(source in new or source in pairs for source in node.inputs):
            with tracing(relaxed=node.relaxed, scope=node.scope):
                new[node] = _adapted(node, [new.get(source, source) for source in node.inputs], pairs, scale).node
    results.update({scope: new.get(node, node) for scope, node in results.items()})
    return Tensor(new.get(result.node, result.node))


def _adapted(node: Node, inputs: list[Node], pairs: Pairs, scale: float) -> Tensor:
    covered = [source in pairs for source in inputs]
    if node.op == "matmul" and covered == [False, True]:
        a, b = pairs[inputs[1]]
        x = Tensor(inputs[0]).T if node.attrs["flip_a"] else Tensor(inputs[0])
        down, up = (b.T, a.T) if node.attrs["flip_b"] else (a, b)
        thin = (x @ down) * scale
        return Tensor(node.with_inputs(inputs)) + thin @ up
    if node.op == "gather" and covered == [True, False]:
        a, b = pairs[inputs[0]]
        return Tensor(node.with_inputs(inputs)) + (a[Tensor(inputs[1])] * scale) @ b
    summed = [(Tensor(w) + (pairs[w][0] * scale) @ pairs[w][1]).node if w in pairs else w for w in inputs]
    return Tensor(node.with_inputs(summed))
