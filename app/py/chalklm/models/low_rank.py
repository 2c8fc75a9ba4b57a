"""LoRA as a rewrite of the graph, so that no model has to mention it.

Wherever a weight W is read, W + A @ B is meant. That sum is as large as W, and so would its gradient be, so products
and look-ups go through the thin A and B instead.
"""

from collections.abc import Mapping, Sequence

from chalklm.graph import Node, marked
from chalklm.graph.graph import ancestry
from chalklm.ops import State, Tensor

Pairs = Mapping[Node, tuple[State, State]]  # A and B, by the weight that they cover


def add_low_rank(results: Sequence[Node], since: Node, pairs: Pairs, scale: float) -> dict[Node, Node]:
    """What each node behind the results would be, with A @ B * scale added to each weight.

    What lies between the adapter's making and `since` belongs to earlier calls of the model, and has it already.
    """
    made = min(a.variable.serial for a, _ in pairs.values())
    new: dict[Node, Node] = {}
    for node in ancestry(results):
        if not made < node.serial < since.serial and any(source in new or source in pairs for source in node.inputs):
            with marked(node.relaxed, node.scope):
                new[node] = _adapted(node, [new.get(source, source) for source in node.inputs], pairs, scale).node
    return new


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
