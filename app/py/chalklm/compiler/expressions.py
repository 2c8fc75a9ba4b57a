"""Turns the ops that give one element at a time into IR."""

import math
from abc import ABC, abstractmethod
from collections.abc import Container

from chalklm.compiler.ir import FOUR, ApartError, Code, Index, Kind, Value
from chalklm.graph import Node
from chalklm.graph.kinds import POINTWISE


class Expressions(Code, ABC):
    """Nodes in `stored` are loaded, and all others are worked out. A back end says only how to load."""

    def __init__(self, stored: Container[Node]) -> None:
        super().__init__()
        self.stored = stored
        self.known: dict[tuple[Node, Index], Value] = {}

    @abstractmethod
    def load(self, node: Node, index: Index) -> Value:
        """Raises `ApartError` if four lanes cannot be had at once."""

    def value(self, node: Node, index: Index) -> Value:
        """The node's elements at `index`. Where they are one number in every lane, that is a float."""
        if (value := self.known.get((node, index))) is None:
            try:
                value = self._express(node, index)
            except ApartError:
                value = self.make("join", "vector", *(self.value(node, self.in_lane(index, n)) for n in range(4)))
            self.known[node, index] = value
        return value

    def stream(self, node: Node) -> Value:
        """The random stream of a node whose last input is the key."""
        key = self.vector(self.value(node.inputs[-1], self.columns(Index(), 2)))
        return self.make("stream", "stream", key, self.below(2**24, "argument", node, node.attrs["draw"]))

    def _express(self, node: Node, index: Index) -> Value:
        op = node.op
        if node in self.stored:
            return self.load(node, index)
        if op in ("reshape", "copy"):
            return self.value(node.inputs[0], index)
        if op in POINTWISE:
            kind, operands = self._alike([self.value(source, index) for source in node.inputs])
            return self.make(op, kind, *operands)
        if op == "fill":
            return self.make("constant", "float", float(node.attrs["value"]))
        if op == "arange":
            return self.make("count", "vector" if index.lanes else "float", index)
        if op == "random":
            return self.make("random", "vector" if index.lanes else "float", self.stream(node), index)
        if op == "gather":
            table, ids = node.inputs
            length = math.prod(table.shape[1:])
            row, column = self.divide(index, length)
            return self.value(table, self._id(ids, row, table.shape[0]) * length + column)
        if op == "pick":
            x, ids = node.inputs
            return self.value(x, index * x.shape[-1] + self._id(ids, index, x.shape[-1]))
        if op == "concat":
            return self._concat(node, index)
        return self._rope(node, index) if op == "rope" else self._view(node, index)

    def _alike(self, values: list[Value]) -> tuple[Kind, list[Value]]:
        if all(value.kind == "float" for value in values):
            return "float", values
        return "vector", [self.vector(value) for value in values]

    def _id(self, ids: Node, index: Index, count: int) -> Index:
        return self.below(count, "id", self.value(ids, index.single()))

    def _view(self, node: Node, index: Index) -> Value:
        found, axes = self._offset(node) if node.op == "slice" else Index(), _axes(node)
        for length, stride in reversed(axes[1:]):
            index, place = self.divide(index, length)
            found += place * stride
        return self.value(node.inputs[0], found + index * axes[0][1] if axes else found)

    def _offset(self, node: Node) -> Index:
        """Where a slice starts. If that hides nothing useful, it is an argument, so that layers can share a kernel."""
        source, axis = node.inputs[0], node.attrs["axis"]
        inner = math.prod(node.shape[axis + 1 :])
        offset, block = node.attrs["start"] * inner, node.shape[axis] * inner
        unit = next(unit for unit in (math.lcm(block, 4), block, 4, 1) if offset % unit == 0)
        if source.size <= 4 or (block < node.size and (block % 4 or unit % 4)):
            return Index(constant=offset)
        return self.below((source.shape[axis] * inner - block) // unit + 1, "argument", node, offset // unit) * unit

    def _concat(self, node: Node, index: Index) -> Value:
        outer = math.prod(node.shape[: node.attrs["axis"]])
        lengths = [part.size // outer for part in node.inputs]
        unit = math.gcd(*lengths)
        row, column = self.divide(index, sum(lengths)) if outer > 1 else (Index(), index)
        place, low = self.divide(column, unit)
        ends, arms = [0], []
        for part, length in zip(node.inputs, lengths, strict=True):
            within = self.below(length // unit, "past", place.single(), ends[-1])
            arms.append(self.value(part, row * length + within * unit + low))
            ends.append(ends[-1] + length // unit)
        kind, arms = self._alike(arms)
        return self.make("choose", kind, place, tuple(ends[1:]), tuple(arms))

    def _rope(self, node: Node, index: Index) -> Value:
        if node.attrs["halves"]:
            return self._rope_by_halves(node, index)
        vector, lanes = self.divide(index, 4)
        x, turns = (self.vector(self.value(source, vector.single() * 4 + FOUR)) for source in node.inputs)
        return self.pick_lanes(self.make("rotate", "vector", x, turns, node.attrs["sign"]), lanes)

    def _rope_by_halves(self, node: Node, index: Index) -> Value:
        half = node.shape[-1] // 2
        row, column = self.divide(index, 2 * half)
        side, place = self.divide(column, half)
        first = row * (2 * half) + place
        kind, (a, b, cos, sin) = self._alike(
            [self.value(source, first + Index(constant=start)) for source in node.inputs for start in (0, half)]
        )
        ops = ("sub", "add") if node.attrs["sign"] > 0 else ("add", "sub")
        arms = [
            self.make(op, kind, self.make("mul", kind, own, cos), self.make("mul", kind, other, sin))
            for op, own, other in zip(ops, (a, b), (b, a), strict=True)
        ]
        return self.make("choose", kind, side.single(), (1, 2), tuple(arms))


def _axes(node: Node) -> list[tuple[int, int]]:
    """For a permute, broadcast or slice: each axis's length, and its stride in the input. Axes that can are merged."""
    source = node.inputs[0].shape
    strides = [math.prod(source[axis + 1 :]) for axis in range(len(source))]
    if node.op == "permute":
        strides = [strides[axis] for axis in node.attrs["order"]]
    elif node.op == "broadcast":
        strides = [stride * (length > 1) for stride, length in zip(strides, source, strict=True)]
    else:
        strides[node.attrs["axis"]] *= node.attrs["step"]
    axes: list[tuple[int, int]] = []
    for length, stride in zip(node.shape, strides, strict=True):
        if axes and axes[-1][1] == length * stride:
            axes[-1] = axes[-1][0] * length, stride
        elif length > 1:
            axes.append((length, stride))
    return axes
