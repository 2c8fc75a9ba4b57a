"""Reverse-mode differentiation: walk the graph backwards and record each op's gradient rule."""

import functools
import operator
from collections.abc import Callable, Sequence

from chalklm.graph import Node, tracing
from chalklm.graph.graph import ancestry
from chalklm.ops.movement import broadcast, concat
from chalklm.ops.sources import full
from chalklm.ops.tensor import GRADIENTS, Tensor


def gradients(
    result: Tensor,
    sources: Sequence[Tensor],
    seed: Tensor | None = None,
    region: Callable[[Node], str] = lambda node: "",
) -> list[Tensor]:
    """The gradient of sum(result * seed) for each source.

    Nodes that `region` gives a name are computed again when the backward pass reaches them, so that their
    values need no memory in between (gradient checkpointing).
    """
    nodes = ancestry([result.node])
    wanted = {source.node for source in sources}
    live = set(wanted)
    for node in nodes:
        if node.op in GRADIENTS and not live.isdisjoint(node.inputs):
            live.add(node)

    parts = {result.node: [full(result.shape, 1.0) if seed is None else broadcast(seed, result.shape)]}
    totals: dict[Node, Tensor] = {}
    repeats: dict[Node, Node] = {}
    for node in reversed(nodes):
        if node not in parts or node not in live:
            continue
        with tracing(relaxed=node.relaxed, scope=node.scope):
            totals[node] = _total(parts.pop(node))
            if node.op not in GRADIENTS:
                continue
            if node not in repeats and (name := region(node)):
                _repeat([other for other in nodes if other.inputs and region(other) == name], repeats)
            again = repeats.get(node, node)
            found = GRADIENTS[node.op](totals[node], Tensor(again), *map(Tensor, again.inputs), **node.attrs)
        for source, part in zip(node.inputs, found, strict=False):
            if part is not None:
                parts.setdefault(source, []).append(part)
    return [totals[source.node] if source.node in totals else full(source.shape, 0.0) for source in sources]


def _repeat(nodes: list[Node], repeats: dict[Node, Node]) -> None:
    new: dict[Node, Node] = {}
    for node in nodes:
        new[node] = node.with_inputs([new.get(source, source) for source in node.inputs])
    repeats.update(new)


def _total(parts: list[Tensor]) -> Tensor:
    """The sum. Padded pieces that fit together, as those of a split tensor do, are joined instead."""
    if all(part.node.op == "pad" for part in parts):
        pieces = sorted((part.node for part in parts), key=lambda node: node.attrs["start"])
        axis, end = pieces[0].attrs["axis"], 0
        for piece in pieces:
            fits = (piece.attrs["axis"], piece.attrs["start"]) == (axis, end)
            end = end + piece.inputs[0].shape[axis] if fits else -1
        if end == pieces[0].shape[axis]:
            return concat([Tensor(piece.inputs[0]) for piece in pieces], axis)
    return functools.reduce(operator.add, parts)
