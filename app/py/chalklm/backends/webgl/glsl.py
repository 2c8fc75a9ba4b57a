"""The compiler's IR in GLSL. Every number is a vec4: a float is the same in all four lanes."""

from collections.abc import Mapping

from chalklm.backends.shading import FORMULAS, Printer
from chalklm.backends.webgl.layout import Layout
from chalklm.compiler.expressions import Expressions
from chalklm.compiler.ir import FOUR, Index, Value
from chalklm.graph import Node
from chalklm.graph.packed import BLOCK, blocks_in

_TYPES = {"whole": "int", "lanes": "ivec4", "stream": "uint", "bits": "uvec4", "float": "vec4", "vector": "vec4"}
_FORMULAS = FORMULAS | {
    "less": "vec4(lessThan({0}, {1}))",
    "equal": "vec4(equal({0}, {1}))",
    "where": "mix({2}, {1}, notEqual({0}, vec4(0.0)))",
    "finite": "vec4(notEqual(floatBitsToUint({0}) & 0x7f800000u, uvec4(0x7f800000u)))",
    "at_most": "min({0}, {1})",
    "past": "{0} - {1}",
    "id": "int({0}.x)",
    "spread": "{0}",
    "bf16": "uintBitsToFloat({0} << 16)",
    "f16": "vec4(unpackHalf2x16({0}.x | {0}.y << 16), unpackHalf2x16({0}.z | {0}.w << 16))",
    "bytes": "vec4(ivec4(({1} == 0 ? {0}.xxyy : {0}.zzww) << uvec4(24, 16, 24, 16)) >> 24)",
    "join": "vec4({0}.x, {1}.x, {2}.x, {3}.x)",
}


class TextureExpressions(Expressions):
    def __init__(self, layouts: Mapping[Node, Layout]) -> None:
        super().__init__(layouts)
        self.layouts = layouts

    def load(self, node: Node, index: Index) -> Value:
        if self.layouts[node].storage != "f32":
            vector, lanes = self.divide(index, 4)
            return self.pick_lanes(self._unpack(node, vector.single()), lanes)
        texel, lanes = self.layouts[node].address(index, self)
        return self.pick_lanes(self.make("load", "vector", node, *texel), lanes)

    def _unpack(self, weight: Node, vector: Index) -> Value:
        layout = self.layouts[weight]

        def bits(texel: Index) -> Value:
            return self.make("load", "bits", weight, *layout.address(texel * 4 + FOUR, self)[0])

        if layout.storage != "q8":
            return self.make(layout.storage, "vector", bits(vector))
        texel, half = self.divide(vector, 2)
        block = self.divide(vector, BLOCK // 4)[0]
        place, lane = self.divide(block + Index(constant=blocks_in(weight.size) * BLOCK // 2), 4)
        scale = self.pick_lanes(self.make("bf16", "vector", bits(place)), lane)
        return self.make("mul", "vector", self.make("bytes", "vector", bits(texel), half), scale)


class Uniforms:
    """What a draw is handed. Names follow the order of first use, so that every layer gets the same shader."""

    def __init__(self) -> None:
        self.samplers: dict[Node, str] = {}
        self.arguments: dict[Node | None, int] = {}
        self._packed: set[Node] = set()

    def sampler(self, node: Node, packed: bool) -> str:
        self._packed.update([node] * packed)
        return self.samplers.setdefault(node, f"source{len(self.samplers)}")

    def argument(self, owner: Node | None, value: int) -> str:
        """A number that differs from layer to layer, and so stays out of the source."""
        self.arguments[owner] = value
        return f"arguments[{list(self.arguments).index(owner)}]"

    def declare(self) -> list[str]:
        lines = [
            f"uniform highp {'u' * (x in self._packed)}sampler2DArray {name};" for x, name in self.samplers.items()
        ]
        return lines + [f"uniform int arguments[{len(self.arguments)}];"] * bool(self.arguments)


class GLSL(Printer):
    types, formulas, suffix = _TYPES, _FORMULAS, ""

    def __init__(self, uniforms: Uniforms) -> None:
        super().__init__()
        self.uniforms = uniforms

    def declare(self, name: str, kind: str, expression: str | None) -> str:
        return f"{_TYPES[kind]} {name} = {expression};" if expression else f"{_TYPES[kind]} {name};"

    def spell(self, value: Value) -> str:
        first, *rest = value.operands
        if value.op == "argument":
            return self.uniforms.argument(first, rest[0])
        if value.op == "load":
            sampler = self.uniforms.sampler(first, value.kind == "bits")
            return f"texelFetch({sampler}, ivec3({', '.join(map(self.text, rest))}), 0)"
        if value.op == "lane":
            return f"vec4({self.name(first)}[{self.text(rest[0])}])"
        if value.op == "count":
            return f"vec4({self.four_numbers(first)})"
        if value.op == "random":
            return f"random({self.name(first)}, {self.four_numbers(rest[0])})"
        number, (divisor,) = self.number(first), rest
        quotient = _quotient(number, divisor, first.highest)
        return quotient if value.op == "quotient" else f"{number} - {self.let('whole', quotient)} * {divisor}"


def _quotient(number: str, divisor: int, highest: int) -> str:
    """Division is slow, so it is a product and a shift wherever that is exact in 31 bits."""
    for shift in range(31):
        factor = -(-(1 << shift) // divisor)
        if (factor * divisor - (1 << shift)) * highest < 1 << shift and factor * highest < 1 << 31:
            return f"{number} >> {shift}" if factor == 1 else f"{number} * {factor} >> {shift}"
    return f"{number} / {divisor}"
