"""The KV cache, as a rewrite: from a graph over a whole window to a graph over a few positions of several texts.

A node that depends on the tokens has a time axis, which is followed from op to op. Attention is the only op that
may look along it, and it gets its earlier keys and values from the cache. So to every other op it is all the same
which texts and positions lie along that axis.
"""

import functools
import math

from chalklm.graph import Node, Shape, Variable
from chalklm.graph.graph import ancestry
from chalklm.graph.kinds import POINTWISE
from chalklm.ops import State, Tensor, arange, constant, permute
from chalklm.ops.attending import unrepeated
from chalklm.ops.caching import attend_to_cache, remember
from chalklm.ops.primitives import resized

_ALONG_LAST_AXIS = {"rms_norm", "softmax", "logsumexp", "rope", "argsort", "cumsum"}


class MixesPositionsError(Exception):
    """An op other than attention looks across positions, so the cache would give wrong results."""


class Cache:
    """`ids` is (1, time) and `logits` is (1, time, vocabulary)."""

    def __init__(self, ids: Tensor, logits: Tensor) -> None:
        self.ids, self.logits = ids.node, logits.node
        nodes = ancestry([logits.node])
        self.weights = [node for node in nodes if isinstance(node, Variable)]
        self.axes = {ids.node: 1}
        for node in nodes:
            if not self.axes.keys().isdisjoint(node.inputs):
                self.axes[node] = _time_axis(node, [self.axes.get(source) for source in node.inputs])
        if self.axes.get(logits.node) != 1:
            raise MixesPositionsError
        self._attentions = [node for node in self.axes if node.op == "attention"]

    def shapes(self, rows: int, capacity: int) -> list[Shape]:
        """Of the stores, one for each attention."""
        pairs = (_keys_and_values(*map(Tensor, node.inputs[1:3])) for node in self._attentions)
        return [(rows, capacity, 2, k.shape[0] * k.shape[2], k.shape[3]) for k, _ in pairs]

    def advance(self, tokens: Tensor, start: Tensor, stores: list[State]) -> Tensor:
        """The logits (rows, count, vocabulary) after tokens (rows, count) that begin at the positions `start` (rows,).

        Their keys and values go into the stores.
        """
        rows, count = tokens.shape
        positions = start if count == 1 else (start[:, None] + arange(count)).reshape(-1)
        store_of = dict(zip(self._attentions, stores, strict=True))
        capacity = stores[0].shape[1] if stores else None

        @functools.cache
        def at(node: Node, axis: int) -> Node:
            """What does not depend on the tokens, such as a table of positions, at the positions in hand."""
            shape = resized(node.shape, axis, rows * count)
            if node.op in ("fill", "broadcast"):
                return node.with_inputs([x if x.shape[axis] == 1 else at(x, axis) for x in node.inputs], shape)
            order = [axis, *(other for other in range(len(shape)) if other != axis)]
            if node.op == "constant":
                table = constant(node.attrs["values"].transpose(order)[:capacity])
            else:
                table = permute(Tensor(node), order)
            return permute(table[positions], [order.index(other) for other in range(len(shape))]).node

        new = {self.ids: tokens.reshape(1, -1).node}
        for node, axis in list(self.axes.items())[1:]:
            inputs = [new.get(source, source) for source in node.inputs]
            if node.op in POINTWISE or node.op in ("rope", "concat", "attention"):
                inputs = [new.get(source) or at(source, axis) for source in node.inputs]
            if node.op == "attention":
                new[node] = _attend(node, inputs, store_of[node], start).node
            else:
                new[node] = node.with_inputs(inputs, resized(node.shape, axis, rows * count))
        return Tensor(new[self.logits]).reshape(rows, count, -1)


def _keys_and_values(k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    """A head that several query heads share is kept once."""
    fewer = unrepeated(k), unrepeated(v)
    return fewer if fewer[0].shape == fewer[1].shape else (k, v)


def _attend(node: Node, inputs: list[Node], store: State, start: Tensor) -> Tensor:
    """A model may have put some of its heads along the batch axis, which counts here as more heads."""
    (batch, _, heads, size), rows, (q, k, v) = node.shape, start.size, map(Tensor, inputs)
    shared = store.shape[3] // batch
    k, v = (fewer if (fewer := unrepeated(x)).shape[2] == shared else x[:, :, :: heads // shared] for x in (k, v))
    q, k, v = (x.transpose(0, 1).reshape(rows, -1, batch * x.shape[2], size) for x in (q, k, v))
    store.assign(filled := remember(store, k, v, start))
    mixed = attend_to_cache(q, filled, start)
    return mixed.reshape(1, -1, heads, size) if batch == 1 else mixed.reshape(-1, batch, heads, size).transpose(0, 1)


def _time_axis(node: Node, axes: list[int | None]) -> int:
    """Where time lies in a node's result, given where it lies in each input that has it."""
    axis, *others = {axis for axis in axes if axis is not None}
    op, attrs, first = node.op, node.attrs, node.inputs[0]
    found: int | None = None
    if others:
        pass
    elif op in POINTWISE or op in ("broadcast", "half"):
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
    elif op == "pick":
        found = axis if None not in axes and axis < len(node.shape) else None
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
