"""The KV cache, as a rewrite: from a graph over a whole window to a graph over one position.

A node that depends on the tokens has a time axis, which is followed from op to op. Attention is the only op that
may look along it, and it gets its earlier keys and values from the cache.
"""

import math

from chalklm.graph import Node
from chalklm.graph.graph import ancestry
from chalklm.graph.kinds import POINTWISE
from chalklm.ops import State, Tensor, arange, permute, where
from chalklm.ops.attending import attend_to_cache

_ALONG_LAST_AXIS = {"rms_norm", "softmax", "logsumexp", "rope"}


class MixesPositionsError(Exception):
    """An op other than attention looks across positions, so the cache would give wrong results."""


class Cache:
    """`ids` is (1, time) and `logits` is (1, time, vocabulary)."""

    def __init__(self, ids: Tensor, logits: Tensor) -> None:
        self.ids, self.logits = ids.node, logits.node
        self.nodes = ancestry([logits.node])
        self.axes = {ids.node: 1}
        for node in self.nodes:
            if not self.axes.keys().isdisjoint(node.inputs):
                self.axes[node] = _time_axis(node, [self.axes.get(source) for source in node.inputs])
        if self.axes.get(logits.node) != 1:
            raise MixesPositionsError
        attentions = [node for node in self.axes if node.op == "attention"]
        self.stores = {node: (State(node.shape), State(node.shape)) for node in attentions}

    def fill(self) -> dict[State, Tensor]:
        """Updates that store the whole window's keys and values."""
        pairs = (zip(stores, node.inputs[1:], strict=True) for node, stores in self.stores.items())
        return {store: Tensor(source) for pair in pairs for store, source in pair}

    def advance(self, token: Tensor, position: Tensor) -> tuple[Tensor, dict[State, Tensor]]:
        """The logits after one token (1,) at one position (1,), and the updates that store its keys and values."""
        new = {self.ids: token.reshape(1, 1).node}
        updates: dict[State, Tensor] = {}
        for node, axis in list(self.axes.items())[1:]:
            inputs = [new.get(source, source) for source in node.inputs]
            if node.op in POINTWISE or node.op in ("rope", "concat", "attention"):  # such as a table of positions
                inputs = [new.get(source) or _at(Tensor(source), axis, position).node for source in node.inputs]
            if node.op == "attention":
                query, *pair = map(Tensor, inputs)
                here = (arange(self.ids.size) == position)[:, None, None]
                for store, latest in zip(self.stores[node], pair, strict=True):
                    updates[store] = where(here, latest, store)
                keys, values = (updates[store] for store in self.stores[node])
                new[node] = attend_to_cache(query, keys, values, position).node
            else:
                new[node] = node.with_inputs(inputs, (*node.shape[:axis], 1, *node.shape[axis + 1 :]))
        return Tensor(new[self.logits]).reshape(-1), updates


def _at(x: Tensor, axis: int, position: Tensor) -> Tensor:
    if x.node.op == "fill":
        return Tensor(x.node.with_inputs([], (*x.shape[:axis], 1, *x.shape[axis + 1 :])))
    order = [axis, *(other for other in range(x.ndim) if other != axis)]
    return permute(x, order)[position].reshape(*x.shape[:axis], 1, *x.shape[axis + 1 :])


def _time_axis(node: Node, axes: list[int | None]) -> int:
    """Where time lies in a node's result, given where it lies in each input that has it."""
    axis, *others = {axis for axis in axes if axis is not None}
    op, attrs, first = node.op, node.attrs, node.inputs[0]
    found: int | None = None
    if others:
        pass
    elif op in POINTWISE or op == "broadcast":
        found = axis
    elif op in _ALONG_LAST_AXIS:
        found = axis if axis < len(node.shape) - 1 else None
    elif op in ("slice", "pad", "concat"):
        found = axis if axis != attrs["axis"] else None
    elif op in ("sum", "max"):
        found = None if attrs["first"] <= axis <= attrs["last"] else axis
    elif op == "permute":
        found = attrs["order"].index(axis)
    elif op == "reshape":
        place = math.prod(first.shape[:axis]), first.shape[axis]
        found = next((a for a, n in enumerate(node.shape) if (math.prod(node.shape[:a]), n) == place), None)
    elif op == "gather":
        found = axis if axes[0] is None else None
    elif op == "matmul":
        rows = len(node.shape) - 2
        found = rows if axes[1] is None and axis == rows + attrs["flip_a"] else None
    elif op == "attention":
        found = axis if axis == 1 else None
    if found is None:
        raise MixesPositionsError
    return found
