"""A model's pieces in order, with their shapes and weights. It needs only a trace, so nothing is allocated."""

from dataclasses import dataclass, replace
from typing import Literal

from chalklm.graph import Node
from chalklm.graph.graph import ancestry
from chalklm.inspection.anatomy import Anatomy, Kind, Layer, heads_in, ids_behind
from chalklm.models import LanguageModel, with_adapter
from chalklm.ops import Tensor, graph_of
from chalklm.ops.context import recording


@dataclass(frozen=True)
class Weight:
    name: str
    shape: list[int]
    parameters: int


@dataclass(frozen=True)
class Piece:
    name: str
    kind: Kind | Literal["embedding", "head"]
    weights: list[Weight]  # each weight is listed where it is first used
    parameters: int
    bytes: int
    shape: list[int] | None  # of its result, for one text
    residual: bool = False
    heads: int = 0
    neurons: int = 0


@dataclass(frozen=True)
class Stack:
    """Layers that are alike. The pieces are the first one's."""

    count: int
    pieces: list[Piece]
    parameters: int  # of them all


@dataclass(frozen=True)
class Architecture:
    context: int
    embedding: Piece  # all that comes before the layers
    stacks: list[Stack]
    head: Piece  # and all that comes after
    tied: bool  # whether the embedding's table also scores the next token
    parameters: int
    bytes: int
    shares: dict[str, int]  # parameters by kind of piece


def architecture_of(model: LanguageModel) -> Architecture:
    time = model.config.context

    def results_of(ids: Tensor) -> dict[str, Tensor]:
        with_adapter(model, None).logits(ids)
        return {scope: Tensor(node) for scope, node in recording().activations.items()}

    graph = graph_of(results_of, ids=(1, time))
    logits = graph.outputs[""]
    unplaced: dict[Node, str] = {weight.node: name for name, weight in model.parameters().items()}
    stored: dict[Node, int] = {weight.node: weight.variable.nbytes for weight in model.parameters().values()}
    total, anatomy = sum(node.size for node in unplaced), Anatomy(ids_behind(logits), logits, set(unplaced))
    results = {scope: node for scope, node in graph.outputs.items() if scope}
    shares: dict[str, int] = {}

    def piece(name: str, kind: Kind | Literal["embedding", "head"], used: list[Node], result: Node | None) -> Piece:
        size = sum(stored[node] for node in set(used) if node in unplaced)
        weights = [Weight(unplaced.pop(node), list(node.shape), node.size) for node in used if node in unplaced]
        count = sum(weight.parameters for weight in weights)
        shares[kind] = shares.get(kind, 0) + count
        return Piece(name, kind, weights, count, size, list(result.shape[-2:]) if result else None)

    def pieces_of(layer: Layer) -> list[Piece]:
        """A norm's weights go with the part that follows it."""
        return [
            replace(
                piece(part.scope, part.kind, ancestry(part.nodes), part.result or results.get(part.scope)),
                residual=part.residual,
                heads=sum(heads_in(node, time) for node in part.attentions),
                neurons=part.neurons.shape[-1] if part.neurons else 0,
            )
            for part in layer.parts
        ]

    start = anatomy.entry or anatomy.lookup
    embedding = piece("", "embedding", ancestry([start]) if start else [], start)
    stacks: list[Stack] = []
    for pieces in map(pieces_of, anatomy.layers):
        stack = Stack(1, pieces, sum(piece.parameters for piece in pieces))
        if stacks and _form(stacks[-1]) == _form(stack):
            earlier = stacks.pop()
            stack = Stack(earlier.count + 1, earlier.pieces, earlier.parameters + stack.parameters)
        stacks.append(stack)
    head = piece("", "head", list(unplaced), logits)
    tied = bool(anatomy.head and anatomy.lookup and anatomy.head.inputs[1] is anatomy.lookup.inputs[0])
    return Architecture(time, embedding, stacks, head, tied, total, sum(stored.values()), shares)


def _form(stack: Stack) -> list[tuple[Piece, list[list[int]]]]:
    return [(replace(piece, name="", weights=[]), [weight.shape for weight in piece.weights]) for piece in stack.pieces]
