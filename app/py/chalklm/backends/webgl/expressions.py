"""GLSL for the ops that give one element at a time. Every value is a vec4."""

import math
from collections.abc import Mapping

from chalklm.backends.formulas import FORMULAS
from chalklm.backends.strides import view_strides
from chalklm.backends.webgl.indices import LANE, ApartError, Index, Statements, below, columns
from chalklm.backends.webgl.layout import Layout
from chalklm.graph import Node

_FORMULAS = FORMULAS | {
    "less": "vec4(lessThan({0}, {1}))",
    "equal": "vec4(equal({0}, {1}))",
    "where": "mix({2}, {1}, notEqual({0}, {zero}))",
    "finite": "vec4(notEqual(floatBitsToUint({0}) & 0x7f800000u, uvec4(0x7f800000u)))",
}


class Uniforms:
    """What a draw is handed. Names follow the order of first use, so that every layer gets the same shader."""

    def __init__(self, stored: Mapping[Node, Layout]) -> None:
        self.stored = stored
        self.samplers: dict[Node, str] = {}
        self.arguments: dict[Node | None, int] = {}

    def sampler(self, node: Node) -> str:
        return self.samplers.setdefault(node, f"source{len(self.samplers)}")

    def argument(self, owner: Node | None, value: int) -> str:
        """A number that differs from layer to layer, and so stays out of the source."""
        self.arguments[owner] = value
        return f"arguments[{list(self.arguments).index(owner)}]"

    def declare(self) -> list[str]:
        lines = [f"uniform highp sampler2DArray {name};" for name in self.samplers.values()]
        return lines + [f"uniform int arguments[{len(self.arguments)}];"] * bool(self.arguments)


class Body(Statements):
    """Stored nodes are read from their textures, and all others are worked out."""

    def __init__(self, uniforms: Uniforms) -> None:
        super().__init__()
        self.uniforms = uniforms
        self.known: dict[tuple[Node, Index], str] = {}

    def value(self, node: Node, index: Index) -> str:
        """The name of a variable that holds the node's elements at `index`."""
        if (node, index) not in self.known:
            try:
                self.known[node, index] = self._name(node, index)
            except ApartError:
                lanes = [f"{self.value(node, self.lane(index, n))}.x" for n in range(4)]
                self.known[node, index] = self.let("vec4", f"vec4({', '.join(lanes)})")
        return self.known[node, index]

    def _name(self, node: Node, index: Index) -> str:
        op = node.op
        if node in self.uniforms.stored:
            return self._read(node, index)
        if op in ("reshape", "copy"):
            return self.value(node.inputs[0], index)
        if op in _FORMULAS:
            operands = [self.value(source, index) for source in node.inputs]
            return self.let("vec4", _FORMULAS[op].format(*operands, T="vec4", zero="vec4(0.0)"))
        if op == "fill":
            return self.let("vec4", f"vec4({float(node.attrs['value'])!r})")
        if op == "arange":
            return self.let("vec4", f"vec4({index.lanes_text()})")
        if op == "random":
            key, draw = self.value(node.inputs[0], columns("0", 2)), self.uniforms.argument(node, node.attrs["draw"])
            stream = self.let("uint", f"random_stream({key}, {draw})")
            return self.let("vec4", f"random({stream}, {index.lanes_text()})")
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

    def _read(self, node: Node, index: Index) -> str:
        texel, lane = self.uniforms.stored[node].address(index, self)
        return self._lanes(self.let("vec4", f"texelFetch({self.uniforms.sampler(node)}, {texel}, 0)"), lane)

    def _lanes(self, vector: str, lane: Index) -> str:
        return vector if lane == Index.of([(LANE, 1)]) else self.let("vec4", f"vec4({vector}[{lane.text()}])")

    def _id(self, ids: Node, index: Index, count: int) -> Index:
        if index.spread:
            raise ApartError
        return self.bounded(f"int({self.value(ids, index)}.x)", count)

    def _view(self, node: Node, index: Index) -> str:
        source, (offset, axes) = node.inputs[0], view_strides(node)
        found = Index(constant=offset)
        if node.op == "slice" and source.size > 4 and math.prod(node.shape[: node.attrs["axis"]]) == 1:
            unit = next(unit for unit in (node.size, 4, 1) if offset % unit == 0)
            found = below(self.uniforms.argument(node, offset // unit), (source.size - node.size) // unit + 1) * unit
        for length, stride in reversed(axes[1:]):
            index, place = self.divide(index, length)
            found += place * stride
        return self.value(source, found + index * axes[0][1] if axes else found)

    def _concat(self, node: Node, index: Index) -> str:
        outer = math.prod(node.shape[: node.attrs["axis"]])
        lengths = [part.size // outer for part in node.inputs]
        unit = math.gcd(*lengths)
        row, column = self.divide(index, sum(lengths)) if outer > 1 else (Index(), index)
        high, low = self.divide(column, unit)
        place, result, start = self.let("int", high.text()), f"t{len(self.lines)}", 0
        self.lines.append(f"vec4 {result};")
        for part, length in zip(node.inputs, lengths, strict=True):
            outside, end = (dict(self.known), dict(self.names)), start + length // unit
            test = f"if ({place} < {end}) " * (end * unit < sum(lengths))
            self.lines.append(f"{'else ' * bool(start)}{test}{{")
            value = self.value(part, row * length + self.bounded(f"{place} - {start}", end - start) * unit + low)
            self.lines.append(f"{result} = {value}; }}")
            (self.known, self.names), start = outside, end
        return result

    def _rope(self, node: Node, index: Index) -> str:
        texel, lane = self.divide(index, 4)
        if texel.spread:
            raise ApartError
        x, turns = (self.value(source, texel * 4 + Index.of([(LANE, 1)])) for source in node.inputs)
        return self._lanes(self.let("vec4", f"rotate({x}, {turns}, {node.attrs['sign']}.0)"), lane)
