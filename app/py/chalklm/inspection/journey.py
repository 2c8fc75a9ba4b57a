"""One token's way through a model: what it looks up, attends to and adds, and the best guess after each layer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from chalklm.backends import Program
from chalklm.backends.base import Arrays
from chalklm.generation import Generator
from chalklm.generation.decoder import padded
from chalklm.graph import Graph, Node, current_trace
from chalklm.inspection.anatomy import Anatomy, Kind, Part
from chalklm.inspection.rewrites import replaced, with_switches
from chalklm.models import LanguageModel
from chalklm.ops import Tensor, attention_weights, concat, feed, make_graph
from chalklm.records import Floats

RECENT = 32  # so many of the last tokens have their own rows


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
class Journey:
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

    switches: int
    layers: list[tuple[str, list[tuple[str, Kind, bool, list[int]]]]]


_outlines: WeakKeyDictionary[Program, _Outline] = WeakKeyDictionary()


async def look(generator: Generator, ids: Sequence[int], off: Collection[int] = ()) -> Journey:
    """`off` are heads to silence, numbered from 0 through the whole model. Nothing else sees the change."""
    window, made = generator.window(ids), []

    def trace(logits: Tensor) -> Graph:
        graph, outline = _plan(logits, generator.model)
        made.append(outline)
        return graph

    async with generator.plan("journey", trace, len(window)) as (program, length):
        outline = _outlines.setdefault(program, made[0]) if made else _outlines[program]
        results = await program.once(
            ids=padded(window, length)[None],
            recent=np.arange(len(window) - RECENT, len(window)).clip(min=0),
            switches=np.array([head not in off for head in range(outline.switches)], np.float32),
        )
    return _read(results, outline, len(window))


def _plan(logits: Tensor, model: LanguageModel) -> tuple[Graph, _Outline]:
    trace, time = current_trace(), logits.shape[0]
    graph, heads = with_switches(Graph(trace.results | {"": logits.node}), time)
    end, recent = graph.outputs[""], feed("recent", (RECENT,))
    anatomy = Anatomy(trace.inputs["ids"], end, {weight.node for weight in model.parameters().values()})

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
            ending = replaced(end, {final: Tensor(state).reshape(*final.shape).node})
            outputs[f"{n}/logits"] = outputs["logits"] if state is final else last(ending)
    for n, layer in enumerate(anatomy.layers):
        parts = []
        for m, part in enumerate(layer.parts):
            result = graph.outputs.get(part.scope) if part.scope else None
            rows = {"result": result if result and result.shape[:-1] == (1, time) else None, "neurons": part.neurons}
            found = {name: last(node) for name, node in rows.items() if node} | _attention(part, time, recent)
            outputs |= {f"{n}/{m}/{name}": tensor for name, tensor in found.items()}
            parts.append((part.scope, part.kind, part.residual, [h for node in part.attentions for h in heads[node]]))
        layers.append((layer.scope, parts))
    return make_graph(outputs), _Outline(sum(map(len, heads.values())), layers)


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


def _read(results: Arrays, outline: _Outline, tokens: int) -> Journey:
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
    return Journey(tokens, recent, embeddings, stop(-1, "", []), layers, results["logits"])
