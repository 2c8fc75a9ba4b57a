"""Puts one draw's GLSL together: constants, functions for its reads and results, and the shader file."""

import functools
from collections.abc import Mapping
from typing import Any

from chalklm.backends.templates import specialise
from chalklm.backends.webgl.glsl import GLSL, TextureExpressions, Uniforms
from chalklm.backends.webgl.layout import Layout
from chalklm.backends.webgl.lowering import Step
from chalklm.backends.webgl.passes import Operand
from chalklm.compiler.ir import Code, Index
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Node, Shape


def write_shader(step: Step, layouts: Mapping[Node, Layout], planes: range) -> tuple[str, Uniforms]:
    """The targets take these planes of each result in turn. The argument that has no owner is the page."""
    how, uniforms, stored = step.how, Uniforms(), {node: layouts[node] for node in step.reads}
    functions = [_reader(*each, TextureExpressions(stored), GLSL(uniforms)) for each in how.operands.items()]
    functions.append(_results(step, layouts, TextureExpressions(stored), GLSL(uniforms)))
    functions.append(_template(how.file, PLANES=how.layout.planes, **how.constants))
    main = _main(how.layout, len(step.stores), planes, GLSL(uniforms))
    return "\n".join(["#version 300 es", _template("common"), *uniforms.declare(), *functions, main]), uniforms


@functools.lru_cache(256)
def _template(file: str, **constants: Any) -> str:
    kinds = {name: type(value).__name__ for name, value in constants.items()}
    numbers = [
        f"const {kind} {name} = {constants[name]!r};" for name, kind in kinds.items() if kind in ("int", "float")
    ]
    return "\n".join([*numbers, specialise(f"glsl/{file}.glsl", constants)])


def _element(shape: Shape, planes: int | None, code: Code) -> tuple[str, Index]:
    """The parameters that name a texel of a tensor, as `Operand` describes them, and the elements there."""
    names, index = [], Index()
    for axis, length in enumerate(shape[: -2 if planes else -1]):
        names.append(f"axis{axis}")
        index = index * length + code.variable(names[-1], length)
    if planes:
        rows = shape[-2]
        row = code.variable("block", ceil_div(rows, planes)) * planes + code.variable("plane", planes)
        if rows % planes:
            row = code.below(rows, "at_most", row, rows - 1)
        names, index = [*names, "block", "plane"], index * rows + row
    columns = code.columns(code.variable("texel", ceil_div(shape[-1], 4)), shape[-1])
    return ", ".join(f"int {name}" for name in [*names, "texel"]), index * shape[-1] + columns


def _reader(name: str, operand: Operand, code: TextureExpressions, glsl: GLSL) -> str:
    shape, planes, filler = operand.shape, operand.planes, f"vec4({operand.filler})"
    parameters, index = _element(shape, planes, code)
    value = glsl.name(code.value(operand.node, index))
    if shape[-1] % 4:
        value = f"mix({filler}, {value}, lessThan(texel * 4 + FOUR, ivec4({shape[-1]})))"
    if planes and shape[-2] % planes:
        value = f"mix({filler}, {value}, bvec4(block * {planes} + plane < {shape[-2]}))"
    return glsl.function(f"vec4 {name}({parameters})", f"return {value};")


def _results(step: Step, layouts: Mapping[Node, Layout], code: TextureExpressions, glsl: GLSL) -> str:
    """Takes the anchor's value, and runs the fused ops that follow it."""
    layout = step.how.layout
    parameters, index = _element((layout.stacks, layout.rows, layout.columns), layout.planes, code)
    if step.anchor is not None:
        code.known[step.anchor, index] = code.make("variable", "vector", "value")
    values = [f"{'as_halves' * layouts[node].half}({glsl.name(code.value(node, index))})" for node in step.stores]
    stores = [f"result{n} = {value};" for n, value in enumerate(values)]
    results = "".join(f", out vec4 result{n}" for n in range(len(stores)))
    return glsl.function(f"void finish({parameters}, vec4 value{results})", *stores)


def _main(layout: Layout, results: int, drawn: range, glsl: GLSL) -> str:
    code, planes, (width, height, layers) = Code(), layout.planes, layout.extent
    line = code.variable("int(gl_FragCoord.y)", height)
    if layers > planes:
        line += code.below(ceil_div(layers, planes), "argument", None, 0) * height
    block, texel = code.divide(line * width + code.variable("int(gl_FragCoord.x)", width), layout.texels)
    stack, block = code.divide(block, layout.blocks) if layout.stacks > 1 else (Index(), block)
    ending = [
        f"int stack = {glsl.text(stack)}, block = {glsl.text(block)}, texel = {glsl.text(texel)};",
        "vec4 made[PLANES];",
        "compute(stack, block, texel, made);",
    ]
    for place, plane in enumerate(drawn):
        targets = "".join(f", target{n * len(drawn) + place}" for n in range(results))
        ending.append(f"finish(stack, block, {plane}, texel, made[{plane}]{targets});")
    outputs = [f"layout(location = {n}) out vec4 target{n};" for n in range(results * len(drawn))]
    return "\n".join([*outputs, glsl.function("void main()", *ending)])
