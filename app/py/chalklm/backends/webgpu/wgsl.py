"""The compiler's IR in WGSL."""

from chalklm.backends.shading import FORMULAS, Printer
from chalklm.backends.webgpu.bindings import Bindings
from chalklm.compiler.expressions import Expressions
from chalklm.compiler.ir import FOUR, ApartError, Index, Value
from chalklm.graph import Node

_TYPES = {"whole": "u32", "lanes": "vec4u", "stream": "u32", "float": "f32", "vector": "vec4f"}
_FORMULAS = FORMULAS | {
    "less": "{T}({0} < {1})",
    "equal": "{T}({0} == {1})",
    "where": "select({2}, {1}, {0} != {T}())",
    "quotient": "{0} / {1}u",
    "remainder": "{0} % {1}u",
    "at_most": "min({0}, {1}u)",
    "past": "{0} - {1}u",
    "id": "u32({0})",
    "spread": "vec4f({0})",
    "join": "vec4f({0}, {1}, {2}, {3})",
    "lane": "{0}[{1}]",
}


class BufferExpressions(Expressions):
    def load(self, node: Node, index: Index) -> Value:
        """A float is loaded by its own number, and a vector by the vector's."""
        if not index.lanes:
            return self.make("load", "float", node, index)
        vector, lanes = index.padded().split(4)
        if lanes != FOUR:
            raise ApartError
        return self.make("load", "vector", node, vector)


class WGSL(Printer):
    types, formulas, suffix = _TYPES, _FORMULAS, "u"

    def __init__(self, bindings: Bindings) -> None:
        super().__init__()
        self.bindings = bindings

    def declare(self, name: str, kind: str, expression: str | None) -> str:
        return f"let {name} = {expression};" if expression else f"var {name}: {_TYPES[kind]};"

    def spell(self, value: Value) -> str:
        wide, (first, *rest) = value.kind == "vector", value.operands
        if value.op == "argument":
            return self.bindings.argument(first, rest[0])
        if value.op == "load":
            return self.bindings.read(first, self.text(rest[0]), wide)
        if value.op == "count":
            return f"vec4f({self.four_numbers(first)})" if wide else f"f32({self.text(first)})"
        if value.op == "random":
            return f"random({self.name(first)}, {self.four_numbers(rest[0])}){'' if wide else '.x'}"
        assert value.op == "finite"
        bits = "vec4u" if wide else "u32"
        exponent = f"{bits}(0x7f800000u)"
        return f"{_TYPES[value.kind]}((bitcast<{bits}>({self.name(first)}) & {exponent}) != {exponent})"
