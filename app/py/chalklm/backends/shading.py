"""Prints the compiler's IR as the statements of a shader function. WGSL and GLSL each add their own spelling."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from chalklm.compiler.ir import Index, Value

# What both languages spell alike. T is the type of the result.
FORMULAS = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "maximum": "max({0}, {1})",
    "tanh": "tanh(clamp({0}, {T}(-15.0), {T}(15.0)))",  # some GPUs give NaN for the tanh of a large number
    "relu2": "max({0}, {T}(0.0)) * max({0}, {T}(0.0))",
    "gelu": "{0} / (1.0 + exp(min(-1.5957691216 * ({0} + 0.044715 * {0} * {0} * {0}), {T}(80.0))))",
    **{name: name + "({0})" for name in ("exp", "log", "sqrt", "floor")},
    "constant": "{T}({0})",
    "rotate": "rotate({0}, {1}, {2}.0)",
    "stream": "random_stream({0}, {1})",
}


class Printer(ABC):
    """An expression that comes up twice is worked out once."""

    types: Mapping[str, str]  # by the kind of a value
    formulas: Mapping[str, str]
    suffix: str  # of a whole number

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names: dict[Value | str, str] = {}

    @abstractmethod
    def declare(self, name: str, kind: str, expression: str | None) -> str:
        """With no expression, a variable that is assigned later."""

    @abstractmethod
    def spell(self, value: Value) -> str:
        """The expression for an op that has no formula."""

    def name(self, value: Value) -> str:
        if value not in self._names:
            if value.op == "variable":
                return str(value.operands[0])
            if value.op == "choose":
                self._names[value] = self._choose(value.kind, *value.operands)
            elif value.op in self.formulas:
                operands = [self._operand(operand) for operand in value.operands]
                text = self.formulas[value.op].format(*operands, T=self.types[value.kind])
                self._names[value] = self.let(value.kind, text)
            else:
                self._names[value] = self.let(value.kind, self.spell(value))
        return self._names[value]

    def let(self, kind: str, expression: str) -> str:
        if expression.isidentifier():
            return expression
        if expression not in self._names:
            self._names[expression] = f"t{len(self.lines)}"
            self.lines.append(self.declare(self._names[expression], kind, expression))
        return self._names[expression]

    def text(self, index: Index) -> str:
        terms = [self.name(value) + f" * {factor}{self.suffix}" * (factor != 1) for value, factor in index.terms]
        return " + ".join([*terms, f"{index.constant}{self.suffix}"] if index.constant or not terms else terms)

    def number(self, index: Index) -> str:
        return self.let("whole", self.text(index))

    def four_numbers(self, index: Index) -> str:
        first, step = index.first_and_step()
        return f"{self.types['lanes']}({self.text(first)}) + FOUR * {step}{self.suffix}"

    def function(self, signature: str, *ending: str) -> str:
        return "\n".join([f"{signature} {{", *self.lines, *ending, "}"])

    def _operand(self, operand: Any) -> str:
        if isinstance(operand, Value):
            return self.name(operand)
        return self.number(operand) if isinstance(operand, Index) else repr(operand)

    def _choose(self, kind: str, index: Index, ends: tuple[int, ...], arms: tuple[Value, ...]) -> str:
        place = self.number(index)
        result = f"t{len(self.lines)}"
        self.lines.append(self.declare(result, kind, None))
        for n, (end, arm) in enumerate(zip(ends, arms, strict=True)):
            outside = dict(self._names)
            self.lines.append("else " * (n > 0) + f"if ({place} < {end}{self.suffix}) " * (end < ends[-1]) + "{")
            self.lines.append(f"{result} = {self.name(arm)}; }}")
            self._names = outside
        return result
