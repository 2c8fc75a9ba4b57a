"""Reverse-mode differentiation: walk the graph backwards and record each op's gradient rule."""

import functools
import operator
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, TypeVar

from chalklm.errors import ChalkError
from chalklm.graph import DEFINITIONS, Node, marked
from chalklm.graph.graph import ancestry
from chalklm.ops.context import Backward, Recording, context
from chalklm.ops.elementwise import absolute, detach, sqrt
from chalklm.ops.movement import broadcast, concat, pack, side_by_side, unpack
from chalklm.ops.primitives import ShapeError
from chalklm.ops.sources import full
from chalklm.ops.state import State
from chalklm.ops.tensor import GRADIENTS, Gradients, Tensor

Sources = TypeVar("Sources", bound=Tensor | Sequence[Tensor] | Mapping[str, Tensor])


def grad(loss: Tensor, sources: Sources) -> Any:
    """How the loss changes with each source. The sources are a tensor, a list or a dictionary, and so is the result."""
    if isinstance(sources, Tensor):
        return grad(loss, [sources])[0]
    if isinstance(sources, Mapping):
        return dict(zip(sources, grad(loss, list(sources.values())), strict=True))
    if not all(isinstance(each, Tensor) for each in (loss, *sources)):
        kinds = next(type(each).__name__ for each in (loss, *sources) if not isinstance(each, Tensor))
        raise ChalkError(f"grad takes a loss and the tensors that it depends on, not a {kinds}.")
    if loss.size != 1:
        raise ShapeError(f"grad needs one number as the loss, not shape {loss.shape}. Take its .mean().")
    if (now := context()).stream:
        now.stream.differentiating()
    used = set(ancestry([loss.node]))
    # A State that has been assigned to since the loss was made is meant as it was then.
    meant = [Tensor(x.variable) if isinstance(x, State) and x.node not in used else x for x in sources]
    if used.isdisjoint(x.node for x in meant):
        raise ChalkError(
            "This loss was not made from those tensors, so it has no gradient. "
            "Take it before they change, and in the same function under jit."
        )
    if now.recording and now.recording.backward is not None and all(isinstance(x, State) for x in sources):
        return _for_a_step(loss, meant, [getattr(x, "role", "") for x in sources], now.recording)
    return gradients(loss, meant)


def _for_a_step(loss: Tensor, weights: list[Tensor], roles: list[str], recording: Recording) -> list[Tensor]:
    """In one pack, where those of one shape lie together, so that an optimiser can take them as a stack."""
    order = sorted(range(len(weights)), key=lambda n: (roles[n], weights[n].shape))
    ordered, log_scale = [weights[n] for n in order], Tensor(recording.log_scale) if recording.log_scale else None
    flat = pack(gradients(loss, ordered, None if log_scale is None else 2.0**log_scale, recording.region))
    parts, squares = unpack(flat, ordered), (flat * flat).sum()
    if log_scale is not None:
        unscale = 0.5**log_scale
        parts = [part * unscale for part in parts]
    assert recording.backward is not None
    found = {weight.node: part.node for weight, part in zip(ordered, parts, strict=True)}
    recording.backward.append(Backward(flat.node, squares.node, found))
    return [Tensor(found[weight.node]) for weight in weights]


def global_norm(tensors: Sequence[Tensor] | Mapping[str, Tensor]) -> Tensor:
    """The length of all their numbers, taken as one long vector."""
    parts = list(tensors.values() if isinstance(tensors, Mapping) else tensors)
    recording = context().recording
    for backward in (recording and recording.backward) or ():
        if len(parts) == len(backward.gradients) and {part.node for part in parts} == set(backward.gradients.values()):
            found = side_by_side([Tensor(node) for node in backward.gradients.values()])
            if found is not None:  # the step adds these squares up anyway
                norm = sqrt(Tensor(backward.squares))
                return norm if found[3] is None else norm * absolute(found[3])
    return sqrt(concat([(part * part).sum().reshape(1) for part in parts]).sum())


def gradients(
    result: Tensor,
    sources: Sequence[Tensor],
    seed: Tensor | None = None,
    region: Callable[[Node], str] | None = None,
) -> list[Tensor]:
    """The gradient of sum(result * seed) for each source.

    Nodes that `region` gives a name are computed again when the backward pass reaches them, so that their
    values need no memory in between (gradient checkpointing).
    """
    seed = full(result.shape, 1.0) if seed is None else broadcast(seed, result.shape)
    return flow_back({result.node: seed}, sources, region)


def flow_back(
    seeds: Mapping[Node, Tensor],
    sources: Sequence[Tensor],
    region: Callable[[Node], str] | None = None,
    ends: Container[Node] = (),
) -> list[Tensor]:
    """From several results at once, each with its own gradient. Nothing flows on through the `ends`."""
    nodes = ancestry(seeds)
    live = {source.node for source in sources}
    for node in nodes:
        if node.op in GRADIENTS and not live.isdisjoint(node.inputs):
            live.add(node)

    parts = {node: [seed] for node, seed in seeds.items()}
    totals: dict[Node, Tensor] = {}
    repeats: dict[Node, Node] = {}
    for node in reversed(nodes):
        if node not in parts or node not in live:
            continue
        with marked(node.relaxed, node.scope):
            totals[node] = _total(parts.pop(node))
            if node.op not in GRADIENTS or node in ends:
                continue
            if region and node not in repeats and (name := region(node)):
                _repeat([other for other in nodes if other.inputs and region(other) == name], repeats)
            again = repeats.get(node, node)
            found = GRADIENTS[node.op](totals[node], Tensor(again), *map(Tensor, again.inputs), **node.attrs)
        for source, part in zip(node.inputs, found, strict=False):
            if part is not None:
                parts.setdefault(source, []).append(part)
    return [totals[source.node] if source.node in totals else full(source.shape, 0.0) for source in sources]


def _by_definition(op: str) -> None:
    """For an op that is itself a gradient, and so is met only when a gradient is differentiated again."""

    def rule(g: Tensor, y: Tensor, *inputs: Tensor, **attrs: Any) -> Gradients:
        apart = [detach(x) for x in inputs]
        return gradients(Tensor(DEFINITIONS[op](y.node.with_inputs([x.node for x in apart]))), apart, g)

    GRADIENTS[op] = rule


_by_definition("rms_norm_gradient")
_by_definition("attention_gradient")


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
