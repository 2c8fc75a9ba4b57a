"""Computes nodes when their numbers are asked for, or when a variable that they read is about to change."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from chalklm.backends import Backend
from chalklm.backends.numpy import HOST, run_now
from chalklm.errors import ChalkError
from chalklm.graph import Array, Graph, Node, Variable
from chalklm.graph.graph import ancestry, descendants
from chalklm.ops.context import context
from chalklm.ops.stream import Call, Plan, Stream
from chalklm.ops.waiting import can_wait


class Holder(Protocol):
    node: Node


# The tensors made outside any trace that are still alive. Each must keep its meaning when a weight changes.
PENDING: WeakValueDictionary[int, Holder] = WeakValueDictionary()


class NoNumbersError(ChalkError):
    def __init__(self) -> None:
        super().__init__(
            "A tensor has no value while the model is being traced, so Python cannot branch on it. "
            "Use where(condition, a, b) instead."
        )


def _known(values: Array) -> Node:
    return Node("constant", (), values.shape, values=values)


def with_results(graph: Graph) -> Graph:
    """With the numbers of earlier calls in the place of their promises."""
    promises = {node: _known(numbers_of(node)) for node in graph.nodes if node.op == "result"}
    return graph.swapping(promises) if promises else graph


def start(plan: Plan, feeds: Mapping[str, ArrayLike]) -> Call | dict[str, Array]:
    """In a run's loop the call waits its turn. Elsewhere it is made at once, where its variables live."""
    if (stream := context().stream) is not None:
        return stream.add(plan, feeds)
    if not can_wait():
        return run_now(plan.graph, feeds)
    homes = (variable.home for variable in plan.graph.variables if variable.home is not HOST)
    call = Stream(next((home for home in homes if isinstance(home, Backend)), HOST)).add(plan, feeds)
    call.arrive()
    return call


def promise(started: Call | dict[str, Array], name: str, shape: Sequence[int]) -> Node:
    return _known(started[name]) if isinstance(started, dict) else Node("result", (), shape, call=started, name=name)


def _start(graph: Graph, wanted_now: bool = False) -> Call | dict[str, Array]:
    """Constants become feeds, so that graphs which differ only in them share a plan."""
    recording, stream, graph = context().recording, context().stream, with_results(graph)
    given = {node: node.attrs["values"] for node in graph.nodes if node.op == "constant"}
    for node in graph.inputs.values():
        if recording is None or node not in recording.examples:
            raise NoNumbersError
        given[node] = recording.examples[node]
    feeds = {str(n): values for n, values in enumerate(given.values())}
    graph = graph.swapping({old: Node("input", (), old.shape, name=n) for old, n in zip(given, feeds, strict=True)})
    if not graph.variables or (wanted_now and not can_wait() and not (stream and stream.unsent)):
        return run_now(graph, feeds)
    return start(stream.plan_for(graph) if stream else Plan(graph), feeds)


def numbers_of(node: Node) -> Array:
    """While a function is traced, those of its first call."""
    if node.op not in ("constant", "result"):
        node = promise(_start(Graph({"0": node}), wanted_now=True), "0", node.shape)
    return np.asarray(node.attrs["values"] if node.op == "constant" else node.attrs["call"].result(node.attrs["name"]))


def settle(
    holders: Collection[Holder], variables: Collection[Variable] | None, updates: Mapping[Variable, Node] | None = None
) -> None:
    """Starts on those that read one of these variables, or any, and on the updates, all as one call."""
    nodes = ancestry(holder.node for holder in holders)
    read = [node for node in nodes if isinstance(node, Variable) and (variables is None or node in variables)]
    affected = descendants(read, nodes)
    wanted = {str(n): holder for n, holder in enumerate(each for each in holders if each.node in affected)}
    if wanted or updates:
        started = _start(Graph({name: holder.node for name, holder in wanted.items()}, updates))
        for name, holder in wanted.items():
            holder.node = promise(started, name, holder.node.shape)


def before_changing(variables: Collection[Variable], updates: Mapping[Variable, Node] | None = None) -> None:
    if PENDING or updates:
        settle(list(PENDING.values()), variables, updates)
