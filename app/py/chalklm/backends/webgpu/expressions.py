"""WGSL for the ops that give one element at a time. A *wide* value is four neighbours from a multiple of 4."""

import math

from chalklm.backends.formulas import FORMULAS
from chalklm.backends.strides import view_strides
from chalklm.backends.webgpu.bindings import Bindings
from chalklm.graph import Node

# T is f32 or vec4f, and U is u32 or vec4u.
_FORMULAS = FORMULAS | {
    "less": "{T}({0} < {1})",
    "equal": "{T}({0} == {1})",
    "where": "select({2}, {1}, {0} != {T}())",
    "finite": "{T}((bitcast<{U}>({0}) & {U}(0x7f800000u)) != {U}(0x7f800000u))",
}


class Body:
    """The statements of one function. Nodes in `stored` are read from memory, and all others are worked out."""

    def __init__(self, bindings: Bindings, stored: set[Node]) -> None:
        self.bindings, self.stored = bindings, stored
        self.lines: list[str] = []
        self.known: dict[tuple[Node, str, bool], str] = {}
        self._names: dict[str, str] = {}

    def let(self, expression: str) -> str:
        if expression not in self._names:
            self._names[expression] = f"t{len(self.lines)}"
            self.lines.append(f"let {self._names[expression]} = {expression};")
        return self._names[expression]

    def value(self, node: Node, index: str, wide: bool) -> str:
        """The name of a variable that holds the node's element, or four, at `index`."""
        if (node, index, wide) in self.known:
            return self.known[node, index, wide]
        if node.op == "reshape" and node not in self.stored:
            return self.value(node.inputs[0], index, wide)
        expression = self._express(node, index, wide)
        if expression is None:  # the four do not lie side by side
            expression = f"vec4f({', '.join(self.value(node, self.let(f'{index} + {n}u'), False) for n in range(4))})"
        self.known[node, index, wide] = self.let(expression)
        return self.known[node, index, wide]

    def _express(self, node: Node, index: str, wide: bool) -> str | None:
        op, floats, whole = node.op, *(("vec4f", "vec4u") if wide else ("f32", "u32"))
        if node in self.stored:
            return self.bindings.read(node, index, wide)
        if op in _FORMULAS:
            operands = [self.value(x, index, wide) for x in node.inputs]
            return _FORMULAS[op].format(*operands, T=floats, U=whole, zero=f"{floats}()")
        if op == "fill":
            number = node.attrs["value"]
            return f"{floats}({number!r}f)"
        if op == "arange":
            return f"vec4f({index} + FOUR)" if wide else f"f32({index})"
        if op == "random":
            return f"random({self.stream(node)}, {index} + FOUR){'' if wide else '.x'}"
        if op == "concat":
            return self._concat(node, index, wide)
        if op == "rope":
            return self._rope(node, index, wide)
        if op == "gather":
            table, ids = node.inputs
            row = math.prod(table.shape[1:])
            if wide and row % 4:
                return None
            chosen = self.value(ids, self.let(f"{index} / {row}u"), False)
            return self.value(table, self.let(f"u32({chosen}) * {row}u + {index} % {row}u"), wide)
        if op == "pick":
            x, ids = node.inputs
            if wide:
                return None
            return self.value(x, self.let(f"{index} * {x.shape[-1]}u + u32({self.value(ids, index, False)})"), False)
        return self._view(node, index, wide)

    def stream(self, node: Node) -> str:
        """The random stream of a node whose last input is the key."""
        key = self.value(node.inputs[-1], self.let("0u"), True)
        return self.let(f"random_stream({key}, {self.bindings.argument(node, node.attrs['draw'])})")

    def _view(self, node: Node, index: str, wide: bool) -> str | None:
        offset, axes = view_strides(node)
        length, stride = axes[-1] if axes else (1, 0)
        whole_vectors = length % 4 == 0 or len(axes) <= 1
        side_by_side = stride == 1 and offset % 4 == 0 and all(step % 4 == 0 for _, step in axes[:-1])
        if wide and not (whole_vectors and (stride == 0 or side_by_side)):
            return None
        terms, inner = [], node.size
        for n, (length, step) in enumerate(axes):
            inner //= length
            terms += [f"{index} / {inner}u{f' % {length}u' if n else ''} * {step}u"] if step else []
        if node.op == "slice":
            terms.append(self.bindings.argument(node, offset) if node.inputs[0].size > 4 else f"{offset}u")
        source = self.value(node.inputs[0], self.let(" + ".join(terms) or "0u"), wide and stride == 1)
        return f"vec4f({source})" if wide else source

    def _concat(self, node: Node, index: str, wide: bool) -> str | None:
        outer = math.prod(node.shape[: node.attrs["axis"]])
        lengths = [part.size // outer for part in node.inputs]
        if wide and any(length % 4 for length in lengths):
            return None
        row, column = self.let(f"{index} / {sum(lengths)}u"), self.let(f"{index} % {sum(lengths)}u")
        result, start = f"t{len(self.lines)}", 0
        self.lines.append(f"var {result}: {'vec4f' if wide else 'f32'};")
        for part, length in zip(node.inputs, lengths, strict=True):
            outside = dict(self.known), dict(self._names)
            self.lines.append(f"{'else ' if start else ''}if ({column} < {start + length}u) {{")
            value = self.value(part, self.let(f"{row} * {length}u + {column} - {start}u"), wide)
            self.lines.append(f"{result} = {value}; }}")
            (self.known, self._names), start = outside, start + length
        return result

    def _rope(self, node: Node, index: str, wide: bool) -> str:
        if not wide:
            return f"{self.value(node, self.let(f'{index} / 4u * 4u'), True)}[{index} % 4u]"
        x, turns = (self.value(source, index, True) for source in node.inputs)
        return f"{x} * {turns}.xxzz + {x}.yxwz * {turns}.yyww * vec4f(-1, 1, -1, 1) * {node.attrs['sign']}.0"
