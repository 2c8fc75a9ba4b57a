"""Puts one draw's GLSL together: constants, functions for its reads and results, and the shader file."""

import functools
from collections.abc import Mapping
from typing import Any

from chalklm.backends.sizes import ceil_div
from chalklm.backends.templates import specialise
from chalklm.backends.webgl.expressions import Body, Uniforms
from chalklm.backends.webgl.indices import Index, Statements, below, columns
from chalklm.backends.webgl.layout import Layout
from chalklm.backends.webgl.lowering import Step
from chalklm.backends.webgl.passes import Operand
from chalklm.graph import Node, Shape


def write_shader(step: Step, layouts: Mapping[Node, Layout]) -> tuple[str, Uniforms]:
    """Target `n * planes + p` takes plane p of result n. The argument that has no owner is the page."""
    how, uniforms = step.how, Uniforms({node: layouts[node] for node in step.reads})
    functions = [_reader(name, operand, Body(uniforms)) for name, operand in how.operands.items()]
    functions += [_results(step, Body(uniforms)), _template(how.file, PLANES=how.layout.planes, **how.constants)]
    main = _main(how.layout, len(step.stores), uniforms)
    return "\n".join(["#version 300 es", _template("common"), *uniforms.declare(), *functions, main]), uniforms


@functools.lru_cache(256)
def _template(file: str, **constants: Any) -> str:
    kinds = {name: type(value).__name__ for name, value in constants.items()}
    numbers = [
        f"const {kind} {name} = {constants[name]!r};" for name, kind in kinds.items() if kind in ("int", "float")
    ]
    return "\n".join([*numbers, specialise(f"glsl/{file}.glsl", constants)])


def _function(signature: str, code: Statements, *ending: str) -> str:
    return "\n".join([f"{signature} {{", *code.lines, *ending, "}"])


def _element(shape: Shape, planes: int | None, code: Statements) -> tuple[str, Index]:
    """The parameters that name a texel of a tensor, as `Operand` describes them, and the elements there."""
    names, index = [], Index()
    for axis, length in enumerate(shape[: -2 if planes else -1]):
        names.append(f"axis{axis}")
        index = index * length + below(names[-1], length)
    if planes:
        rows = shape[-2]
        if rows % planes:
            row = code.bounded(f"min(block * {planes} + plane, {rows - 1})", rows)
        else:
            row = below("block", rows // planes) * planes + below("plane", planes)
        names, index = [*names, "block", "plane"], index * rows + row
    return ", ".join(f"int {name}" for name in [*names, "texel"]), index * shape[-1] + columns("texel", shape[-1])


def _reader(name: str, operand: Operand, body: Body) -> str:
    shape, planes, filler = operand.shape, operand.planes, f"vec4({operand.filler})"
    parameters, index = _element(shape, planes, body)
    value = body.value(operand.node, index)
    if shape[-1] % 4:
        value = f"mix({filler}, {value}, lessThan(texel * 4 + FOUR, ivec4({shape[-1]})))"
    if planes and shape[-2] % planes:
        value = f"mix({filler}, {value}, bvec4(block * {planes} + plane < {shape[-2]}))"
    return _function(f"vec4 {name}({parameters})", body, f"return {value};")


def _results(step: Step, body: Body) -> str:
    """Takes the anchor's value, and runs the fused ops that follow it."""
    layout = step.how.layout
    parameters, index = _element((layout.stacks, layout.rows, layout.columns), layout.planes, body)
    if step.anchor is not None:
        body.known[step.anchor, index] = "value"
    stores = [f"result{n} = {body.value(node, index)};" for n, node in enumerate(step.stores)]
    results = "".join(f", out vec4 result{n}" for n in range(len(stores)))
    return _function(f"void finish({parameters}, vec4 value{results})", body, *stores)


def _main(layout: Layout, results: int, uniforms: Uniforms) -> str:
    code, planes, (width, height, layers) = Statements(), layout.planes, layout.extent
    line = code.bounded("int(gl_FragCoord.y)", height)
    if layers > planes:
        line += below(uniforms.argument(None, 0), ceil_div(layers, planes)) * height
    block, texel = code.divide(line * width + code.bounded("int(gl_FragCoord.x)", width), layout.texels)
    stack, block = code.divide(block, layout.blocks) if layout.stacks > 1 else (Index(), block)
    ending = [
        f"int stack = {stack.text()}, block = {block.text()}, texel = {texel.text()};",
        "vec4 made[PLANES];",
        "compute(stack, block, texel, made);",
    ]
    for plane in range(planes):
        targets = "".join(f", target{n * planes + plane}" for n in range(results))
        ending.append(f"finish(stack, block, {plane}, texel, made[{plane}]{targets});")
    outputs = [f"layout(location = {n}) out vec4 target{n};" for n in range(results * planes)]
    return "\n".join([*outputs, _function("void main()", code, *ending)])
