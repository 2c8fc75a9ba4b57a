"""One token's way through a model: what it looks up, attends to and adds, and the best guess after each layer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from chalklm.backends import Program
from chalklm.backends.base import Arrays
from chalklm.generation import Generator
from chalklm.generation.decoder import padded
from chalklm.graph import Graph, Node
from chalklm.graph.graph import replaced
from chalklm.inspection.anatomy import Anatomy, Kind, Part, heads_in, ids_behind
from chalklm.models import LanguageModel
from chalklm.ops import Tensor, attention_weights, concat
from chalklm.ops.context import recording
from chalklm.records import Floats

RECENT = 32  # so many of the last tokens have their own rows
MOST_HEADS = 128 * 256  # in a model: its most layers, times the most heads in each


@dataclass(frozen=True)
class Attending:
    heads: list[int]  # each one's number in the whole model
    weights: Floats  # (heads, tokens): the last token's attention
    patterns: Floats  # (heads, recent, recent)
    queries: Floats | None  # (heads, head size); these three are known only for the built-in attention
    keys: Floats | None  # (heads, recent, head size)
    values: Floats | None


@dataclass(frozen=True)
class Stage:
    """One part of a layer."""

    name: str
    kind: Kind
    residual: bool
    result: Floats | None  # (width,)
    attention: Attending | None
    neurons: Floats | None


@dataclass(frozen=True)
class Stop:
    name: str
    stages: list[Stage]
    state: Floats | None  # (width,): the token's numbers after this layer
    logits: Floats | None  # (vocabulary,): if the model were to end here


@dataclass(frozen=True)
class ForwardPass:
    """What the model computed at the last token of a text."""

    tokens: int  # that the model saw
    recent: int
    embeddings: Floats | None  # (recent, width): rows of the table
    entry: Stop  # before the first layer
    layers: list[Stop]
    logits: Floats  # (vocabulary,)


@dataclass(frozen=True)
class _Outline:
    """The names in a plan. It holds no nodes, which would keep the weights alive."""

    layers: list[tuple[str, list[tuple[str, Kind, bool, list[int]]]]]


_outlines: WeakKeyDictionary[Program, _Outline] = WeakKeyDictionary()


async def look(generator: Generator, ids: Sequence[int], off: Collection[int] = ()) -> ForwardPass:
    """`off` are heads to silence, numbered from 0 through the whole model. Nothing else sees the change."""
    window, made = generator.window(ids), []

    def trace(logits: Tensor, recent: Tensor, off: Tensor) -> dict[str, Tensor]:
        outputs, outline = _plan(logits, recent, off, generator.model)
        made.append(outline)
        return outputs

    async with generator.plan("look", trace, len(window), recent=(RECENT,), off=(MOST_HEADS,)) as (program, length):
        outline = _outlines.setdefault(program, made[0]) if made else _outlines[program]
        results = await program.once(
            ids=padded(window, length)[None],
            recent=np.arange(len(window) - RECENT, len(window)).clip(min=0),
            off=np.isin(np.arange(MOST_HEADS), list(off)),
        )
    return _read(results, outline, len(window))


def _ablated(graph: Graph, off: Tensor, time: int) -> tuple[Graph, dict[Node, range]]:
    """The graph with the heads that `off` marks silenced, and the numbers of each attention's heads."""
    heads: dict[Node, range] = {}

    def rule(node: Node) -> Node:
        if not (count := heads_in(node, time)):
            return node
        first = sum(map(len, heads.values()))
        heads[node] = range(first, first + count)
        x = Tensor(node) if node.op == "attention" else Tensor(node).reshape(count, -1)
        return (x * (1.0 - off[first : first + count][:, None])).reshape(*node.shape).node

    return graph.rewrite(rule), heads


def _plan(logits: Tensor, recent: Tensor, off: Tensor, model: LanguageModel) -> tuple[dict[str, Tensor], _Outline]:
    time = logits.shape[0]
    graph, heads = _ablated(Graph(recording().activations | {"": logits.node}), off, time)
    end = graph.outputs[""]
    anatomy = Anatomy(ids_behind(logits.node), end, {weight.node for weight in model.parameters().values()})

    def last(node: Node) -> Tensor:
        return Tensor(node).reshape(time, -1)[recent[-1:]][0]

    outputs, layers = {"logits": last(end)}, []
    if anatomy.lookup is not None:
        outputs["embeddings"] = Tensor(anatomy.lookup)[0][recent]
    final = anatomy.layers[-1].state if anatomy.layers else None
    for n, state in enumerate([anatomy.entry, *(layer.state for layer in anatomy.layers)], -1):
        if state is not None:
            outputs[f"{n}/state"] = last(state)
        if state is not None and final is not None and state.size == final.size:
            ending = replaced([end], {final: Tensor(state).reshape(*final.shape).node})[0]
            outputs[f"{n}/logits"] = outputs["logits"] if state is final else last(ending)
    for n, layer in enumerate(anatomy.layers):
        parts = []
        for m, part in enumerate(layer.parts):
            result = part.result or (graph.outputs.get(part.scope) if part.scope else None)
            rows = {"result": result if result and result.shape[:-1] == (1, time) else None, "neurons": part.neurons}
            found = {name: last(node) for name, node in rows.items() if node} | _attention(part, time, recent)
            outputs |= {f"{n}/{m}/{name}": tensor for name, tensor in found.items()}
            parts.append((part.scope, part.kind, part.residual, [h for node in part.attentions for h in heads[node]]))
        layers.append((layer.scope, parts))
    return outputs, _Outline(layers)


def _attention(part: Part, time: int, recent: Tensor) -> dict[str, Tensor]:
    if not part.attentions:
        return {}
    each = [
        attention_weights(*map(Tensor, node.inputs[:2])) if node.op == "attention" else Tensor(node)
        for node in part.attentions
    ]
    weights = concat([x.reshape(-1, time, time) for x in each])  # (heads, time, time)
    found = {"weights": weights.transpose(0, 1)[recent]}
    if [node.op for node in part.attentions] == ["attention"]:
        rows = (Tensor(node)[0][recent] for node in part.attentions[0].inputs)  # (recent, heads, head size)
        found |= dict(zip(("queries", "keys", "values"), rows, strict=False))
    return found


def _read(results: Arrays, outline: _Outline, tokens: int) -> ForwardPass:
    recent = min(tokens, RECENT)

    def by_head(name: str) -> Floats | None:
        return results[name][-recent:].swapaxes(0, 1) if name in results else None

    def stage(place: str, name: str, kind: Kind, residual: bool, heads: list[int]) -> Stage:
        attention = None
        if (rows := by_head(f"{place}/weights")) is not None:
            queries, keys, values = (by_head(f"{place}/{part}") for part in ("queries", "keys", "values"))
            query = None if queries is None else queries[:, -1]
            attention = Attending(heads, rows[:, -1, :tokens], rows[..., tokens - recent : tokens], query, keys, values)
        return Stage(name, kind, residual, results.get(f"{place}/result"), attention, results.get(f"{place}/neurons"))

    def stop(n: int, name: str, stages: list[Stage]) -> Stop:
        return Stop(name, stages, results.get(f"{n}/state"), results.get(f"{n}/logits"))

    layers = [
        stop(n, name, [stage(f"{n}/{m}", *part) for m, part in enumerate(parts)])
        for n, (name, parts) in enumerate(outline.layers)
    ]
    embeddings = results["embeddings"][-recent:] if "embeddings" in results else None
    return ForwardPass(tokens, recent, embeddings, stop(-1, "", []), layers, results["logits"])
