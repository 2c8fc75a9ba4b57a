"""For each kind of anchor: its shader file, its constants, and the layout of its result."""

from dataclasses import dataclass, field
from typing import Any

from chalklm.backends.webgl.device import Adapter
from chalklm.backends.webgl.layout import Layout, row_length
from chalklm.backends.webgl.prepare import REDUCTIONS, ROW_OPS, SAMPLE_BITS, SAMPLE_ROUNDS, loop_turns
from chalklm.compiler.rewriting import reduction_shape
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Node, Shape


@dataclass(frozen=True)
class Operand:
    """How a shader reads an input: with a number for each axis, the last of them a texel.

    With `planes`, the row is two numbers: a block, and a plane in it. Places past a row or a matrix give `filler`.
    """

    node: Node
    shape: Shape
    planes: int | None = None
    filler: str = "0.0"


@dataclass(frozen=True)
class Pass:
    layout: Layout
    file: str = "elementwise"
    constants: dict[str, Any] = field(default_factory=dict)
    operands: dict[str, Operand] = field(default_factory=dict)
    fetches: int = 0  # by one fragment, in its loop


def anchor_pass(node: Node, adapter: Adapter) -> Pass:
    if node.op in REDUCTIONS:
        return _reduce(node, adapter)
    if node.op in ROW_OPS:
        return _rows(node, adapter)
    if node.op == "sample":
        return _sample(node, adapter)
    layout = product_layout(node, adapter)
    return _matmul(node, layout) if node.op == "matmul" else _scatter(node, layout)


def product_layout(node: Node, adapter: Adapter) -> Layout:
    rows, columns = node.shape[-2:]
    tall = rows % 8 == 0 and adapter.targets >= 8 and node.size // 32 >= adapter.crowd // 4
    return Layout(node.size // (rows * columns), rows, columns, 8 if tall else 4 if rows > 1 else 1, adapter)


def _loop(node: Node, turns: int, stacks: int) -> dict[str, int]:
    """The constants of stretches.glsl."""
    stretch = node.attrs["stretch"]
    return {"TURNS": turns, "STRETCH": stretch, "BATCH": stacks // ceil_div(turns, stretch)}


def _matmul(node: Node, layout: Layout) -> Pass:
    (a, b), planes = node.inputs, layout.planes
    constants: dict[str, Any] = _loop(node, loop_turns(node), layout.stacks)
    batch, flip_a = constants["BATCH"], node.attrs["flip_a"] and planes > 1  # one row and one column lie alike
    constants |= {"FLIP_A": flip_a, "FLIP_B": node.attrs["flip_b"], "TRIANGLE": node.attrs.get("triangle", "")}
    left = (batch, *a.shape[-2:]) if planes > 1 else (batch, 1, a.size // batch)
    operands = {"a": Operand(a, left, 4 if flip_a else planes), "b": Operand(b, (batch, *b.shape[-2:]), 4)}
    return Pass(layout, "matmul", constants, operands, node.attrs["stretch"] * (planes + 4))


def _scatter(node: Node, layout: Layout) -> Pass:
    values, ids = node.inputs
    operands = {"values": Operand(values, values.shape, 4), "ids": Operand(ids, ids.shape, filler="-1.0")}
    return Pass(layout, "scatter", _loop(node, loop_turns(node), layout.stacks), operands, node.attrs["stretch"])


def _reduce(node: Node, adapter: Adapter) -> Pass:
    x, (outer, length, inner) = node.inputs[0], reduction_shape(node)
    columns = row_length(x.shape[node.attrs["last"] + 1 :])
    layout = Layout(node.size // inner, inner // columns, columns, 1, adapter)
    shape = (outer, length) if inner == 1 else (outer, length, layout.rows, columns)
    constants = {**_loop(node, loop_turns(node), layout.stacks), "OP": node.op, "ALONG_ROWS": inner == 1}
    operand = Operand(x, shape, filler="0.0" if node.op == "sum" else "LOWEST")
    return Pass(layout, "reduce", constants, {"x": operand}, 2 * node.attrs["stretch"])


def _rows(node: Node, adapter: Adapter) -> Pass:
    columns, filler = node.shape[-1], "LOWEST" if node.op == "softmax" else "0.0"
    layout = Layout(1, node.size // columns, columns, 1, adapter)
    epsilon = float(node.attrs.get("epsilon", 0))
    constants = {"OP": node.op, "TURNS": layout.texels, "COLUMNS": float(columns), "EPSILON": epsilon}
    operands = {
        name: Operand(x, (layout.rows, columns), None, filler) for name, x in zip("xg", node.inputs, strict=False)
    }
    return Pass(layout, "rows", constants, operands, 2 * layout.texels)


def _sample(node: Node, adapter: Adapter) -> Pass:
    stacks, rows, columns = (1, 1, *node.shape)[-3:]
    count, stretch, number = node.inputs[0].size, node.attrs["stretch"], node.attrs["round"]
    parts = ceil_div(count, 4 * stretch)
    constants = {
        "TURNS": ceil_div(count, 4),
        "STRETCH": stretch,
        "BATCH": 1,
        "PARTS": parts,
        "COUNT": count,
        "STAGE": node.attrs["stage"],
        "ROUND": number,
        "BITS": SAMPLE_BITS,
        "UNSETTLED": SAMPLE_BITS * (SAMPLE_ROUNDS - number),
    }
    shapes = {
        "probabilities": (count,),
        "settings": node.inputs[1].shape,
        "tallies": (2**SAMPLE_BITS, 4),
        "shares": (parts, 1),
    }
    operands = {name: Operand(x, shape) for x, (name, shape) in zip(node.inputs, shapes.items(), strict=False)}
    return Pass(Layout(stacks, rows, columns, 1, adapter), "sample", constants, operands, stretch)
