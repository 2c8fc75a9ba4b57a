"""Finds the layers of a traced model, and in each its attention, its MLP and the numbers that it passes on."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from chalklm.graph import Node
from chalklm.graph.graph import ancestry
from chalklm.models.module import block_of

Kind = Literal["attention", "mlp", "other"]


@dataclass(frozen=True)
class Part:
    scope: str
    kind: Kind
    nodes: list[Node]
    attentions: list[Node]
    neurons: Node | None  # (time, neurons): what an MLP's last matrix is given
    residual: bool  # whether what goes in also goes round it
    result: Node | None  # of a branch, which no one module gives


@dataclass(frozen=True)
class Layer:
    scope: str
    parts: list[Part]
    state: Node | None  # all that the model carries on from here, if it is one row a token


def heads_in(node: Node, time: int) -> int:
    """0 unless the node is an attention: the fused op, or a softmax from each position over all positions."""
    if node.op == "attention":
        return node.shape[2] if node.shape[:2] == (1, time) else 0
    return node.size // time**2 if node.op == "softmax" and node.shape[-2:] == (time, time) else 0


def ids_behind(logits: Node) -> Node:
    """The input (1, time) that they were traced from, or one like it if the model pays it no heed."""
    found = (node for node in ancestry([logits]) if node.op == "input" and node.attrs["name"] == "ids")
    return next(found, None) or Node("input", (), (1, logits.shape[-2]), name="ids")


def _grouped(nodes: Iterable[Node], name: Callable[[Node], str]) -> dict[str, list[Node]]:
    groups: dict[str, list[Node]] = {}
    for node in nodes:
        groups.setdefault(name(node), []).append(node)
    return groups


class Anatomy:
    """`ids` is (1, time) and `logits` is (1, time, vocabulary)."""

    def __init__(self, ids: Node, logits: Node, weights: Collection[Node]) -> None:
        self.time, self._weights = ids.size, weights
        self._last_reader = {ids: ids}
        for node in ancestry([logits]):
            if read := [source for source in node.inputs if source in self._last_reader]:
                self._last_reader.update(dict.fromkeys([*read, node], node))
        self.flow = list(self._last_reader)  # every node that depends on the tokens, in order
        self._narrows = list(self._find_narrows())
        lookups = (node for node in self.flow if node.op == "gather" and node.inputs[0] in weights)
        self.lookup = next((node for node in lookups if node.shape[:-1] == ids.shape), None)
        products = self._products(self.flow)
        self.head = products[-1] if products and products[-1].size == logits.size else None
        self._branches = list(self._find_branches())
        groups = self._layer_nodes()
        starts = [nodes[0].serial for _, nodes in groups] + [(self.head or logits).serial + (self.head is None)]
        self.entry = next(reversed(self._states(ids.serial + 1, starts[0])), None) if groups else None
        self.layers = [
            Layer(scope, self._parts(scope, nodes), next(iter(self._states(nodes[-1].serial, end)), None))
            for (scope, nodes), end in zip(groups, starts[1:], strict=True)
        ]

    def _find_narrows(self) -> Iterable[Node]:
        """The nodes that nothing goes round."""
        reach = 0
        for node, reader in self._last_reader.items():
            if reach <= node.serial:
                yield node
            reach = max(reach, reader.serial)

    def _find_branches(self) -> Iterable[list[Node]]:
        """What lies between two narrows, if it is an attention or is added to the first."""
        places = {node: n for n, node in enumerate(self.flow)}
        for start, end in pairwise(self._narrows):
            nodes = self.flow[places[start] + 1 : places[end] + 1]
            if self.head not in nodes and ((added := end.op == "add") or self._attentions(nodes)):
                yield nodes[:-1] if added else nodes

    def _states(self, start: int, end: int) -> list[Node]:
        rows = (1, self.time), (self.time,)
        return [node for node in self._narrows if start <= node.serial < end and node.shape[:-1] in rows]

    def _products(self, nodes: list[Node]) -> list[Node]:
        return [node for node in nodes if node.op == "matmul" and node.inputs[1] in self._weights]

    def _attentions(self, nodes: list[Node]) -> list[Node]:
        return [node for node in nodes if heads_in(node, self.time)]

    def _works(self, nodes: list[Node]) -> bool:
        """A norm or a dropout does not."""
        return any(node.op == "matmul" or heads_in(node, self.time) for node in nodes)

    def _is_bare(self, nodes: list[Node]) -> bool:
        """One matrix, as an `nn.Linear` is."""
        return len(self._products(nodes)) == 1 and not self._attentions(nodes)

    def _join_bare(self, groups: dict[str, list[Node]], own: str) -> list[list[Node]]:
        """Takes out of the modules' groups each attention or MLP that `own` has made from bare matrices."""
        names = {node: name for name, nodes in groups.items() for node in nodes}
        joined = []
        for branch in (each for each in self._branches if all(node in names for node in each)):
            working = {names[node] for node in branch if self._works([node])}
            if len(working) > 1 and all(self._is_bare(groups[name]) for name in working - {own}):
                joined.append(branch)
        taken = {node for branch in joined for node in branch}
        for nodes in groups.values():
            nodes[:] = [node for node in nodes if node not in taken]
        return joined

    def _layer_nodes(self) -> list[tuple[str, list[Node]]]:
        """Members of lists, the model's other modules that do work, and attention or an MLP that is no module."""
        groups = _grouped(self.flow, lambda node: block_of(node) or node.scope.partition(".")[0])
        loose = self._join_bare(groups, "") + [[node] for node in self._attentions(groups.pop("", []))]
        named = [
            (scope, nodes)
            for scope, nodes in groups.items()
            if nodes and (block_of(nodes[0]) or (self._works(nodes) and self.head not in nodes))
        ]
        return sorted(named + [("", nodes) for nodes in loose], key=lambda group: group[1][0].serial)

    def _parts(self, scope: str, nodes: list[Node]) -> list[Part]:
        """A layer's modules, unless they are only the matrices of one attention or MLP."""
        depth = scope.count(".") + 2
        groups = _grouped(nodes, lambda node: ".".join(node.scope.split(".")[:depth]))
        own = self._attentions(groups.get(scope, []))
        only_matrices = all(self._is_bare(inner) for inner in groups.values() if self._works(inner))
        parts = [self._part(scope, branch) for branch in self._join_bare(groups, scope)]
        parts += [self._part(name, inner) for name, inner in groups.items() if self._works(inner)]
        if not scope or ((own or only_matrices) and (len(parts) < 2 or all(part.kind != "mlp" for part in parts))):
            return [self._part(scope, nodes)]
        return sorted(parts, key=lambda part: part.nodes[0].serial)

    def _part(self, scope: str, nodes: list[Node]) -> Part:
        attentions, products, neurons = self._attentions(nodes), self._products(nodes), None
        if not attentions and len(products) > 1 and not products[-1].attrs["flip_a"]:
            neurons = products[-1].inputs[0] if products[-1].shape[0] == self.time else None
        kind: Kind = "attention" if attentions else "other" if neurons is None else "mlp"
        residual, result = set(nodes).isdisjoint(self._narrows), nodes[-1] if nodes in self._branches else None
        return Part(scope, kind, nodes, attentions, neurons, residual, result)
