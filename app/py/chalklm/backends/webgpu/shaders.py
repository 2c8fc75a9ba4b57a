"""Puts one kernel's WGSL together: constants, the shader file, and functions for its reads and writes."""

import functools
from dataclasses import dataclass
from typing import Any

from chalklm.backends.templates import specialise
from chalklm.backends.webgpu.bindings import Bindings
from chalklm.backends.webgpu.launches import Launch
from chalklm.backends.webgpu.wgsl import WGSL, BufferExpressions
from chalklm.compiler.fusion import Kernel
from chalklm.compiler.ir import Code, Index
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Node

MOST_GROUPS = 65535


@dataclass(frozen=True)
class Source:
    code: str
    kinds: list[str]  # of each binding
    owners: list[Node]  # of the memory that is bound, from binding 1 on
    arguments: list[int]
    groups: tuple[int, int]


def write_shader(kernel: Kernel, launch: Launch, bindings: Bindings) -> Source:
    def fresh() -> tuple[BufferExpressions, WGSL]:
        return BufferExpressions(kernel.reads), WGSL(bindings)

    anchor, sides = kernel.anchor, [node for node in kernel.stores if node.op == "side"]
    results = [node for node in kernel.stores if node.op != "side"]
    functions = [_reader(name, *operand, *fresh()) for name, operand in launch.operands.items()]
    functions.append(_writer("put", anchor, results, launch.columns, *fresh()))
    if anchor is not None and anchor.attrs.get("sides"):
        side = sides[0] if sides else None
        functions.append(_writer("put_side", side, sides, side.shape[-1] if side else 4, *fresh()))
    if anchor is not None and anchor.attrs.get("rate"):
        code, wgsl = fresh()
        functions.append(wgsl.function("fn stream() -> u32", f"return {wgsl.name(code.stream(anchor))};"))
    declarations, kinds = bindings.declare()

    down = ceil_div(launch.groups, MOST_GROUPS)
    across = ceil_div(launch.groups, down)
    constants = launch.constants | {"GROUPS_ACROSS": across}
    if constants.get("HALF"):
        constants |= {f"{name.upper()}_FITS": bindings.fits_half(x) for name, (x, _) in launch.operands.items()}
    needs = {
        "f16": constants.get("HALF") or (bindings.adapter.f16 and not bindings.halves.isdisjoint(bindings.used)),
        "subgroups": constants.get("SHUFFLES"),
        "chromium_experimental_subgroup_matrix": constants.get("MATRIX_M"),
    }
    enables = [f"enable {feature};" for feature, needed in needs.items() if needed]
    if constants.get("MATRIX_M"):  # the compiler cannot see that a subgroup's threads agree on their team
        enables.append("diagnostic(off, chromium.subgroup_matrix_uniformity);")
    text = "\n".join([*enables, _template(launch.file, tuple(constants.items())), *declarations, *functions])
    return Source(text, kinds, list(bindings.used), bindings.arguments, (across, down))


@functools.lru_cache(256)
def _template(file: str, constants: tuple[tuple[str, Any], ...]) -> str:
    suffixes = {bool: "", int: "u", float: "f"}
    numbers = [(name, value) for name, value in constants if not isinstance(value, str)]
    lines = [f"const {name} = {str(value).lower()}{suffixes[type(value)]};" for name, value in numbers]
    return "\n".join([*lines, *(specialise(f"wgsl/{name}.wgsl", dict(constants)) for name in ("common", file))])


def _element(size: int, columns: int, wide: bool, code: Code) -> Index:
    """The elements at `row` and `column`. Only an elementwise kernel's one row can be longer than its tensor."""
    row, columns = code.variable("row", ceil_div(size, columns)), min(columns, size)
    if not wide:
        return row * columns + code.variable("column", columns)
    return row * columns + code.columns(code.variable("(column / 4u)", ceil_div(columns, 4)), columns)


def _reader(name: str, node: Node, columns: int, code: BufferExpressions, wgsl: WGSL) -> str:
    """Where rows are not whole vectors, elements are read one by one, with zeros past the end of the row."""
    wide, signature = columns % 4 == 0, f"fn {name}(row: u32, column: u32) -> vec4f"
    value = code.value(node, _element(node.size, columns, wide, code))
    if wide:
        return wgsl.function(signature, f"return {wgsl.name(code.vector(value))};")
    one = wgsl.function(f"fn {name}_one(row: u32, column: u32) -> f32", f"return {wgsl.name(value)};")
    parts = [f"{name}_one(row, column + {n}u)" if n < columns else "0.0" for n in range(4)]
    inside = f"column + FOUR < vec4u({columns}u)"
    return f"{one}\n{signature} {{ return select(vec4f(), vec4f({', '.join(parts)}), {inside}); }}"


def _writer(
    name: str, given: Node | None, results: list[Node], columns: int, code: BufferExpressions, wgsl: WGSL
) -> str:
    """Takes the value of `given`, works the results out from it, and only then stores them, perhaps over inputs."""
    wide, signature = columns % 4 == 0, f"fn {name}(row: u32, column: u32, value: vec4f)"
    if not results:
        return wgsl.function(signature)
    index = _element(results[0].size, columns, wide, code)
    if given is not None:
        code.known[given, index] = code.make("variable", "vector" if wide else "float", "value")
    values = [wgsl.name(code.vector(x) if wide else x) for x in (code.value(node, index) for node in results)]
    place = wgsl.number(index.padded().split(4)[0] if wide else index)
    stores = [wgsl.bindings.write(node, place, value, wide) for node, value in zip(results, values, strict=True)]
    if wide:
        return wgsl.function(signature, *stores)
    one = wgsl.function(f"fn {name}_one(row: u32, column: u32, value: f32)", *stores)
    calls = [
        f"if (column + {n}u < {columns}u) {{ {name}_one(row, column + {n}u, value[{n}]); }}"
        for n in range(min(columns, 4))
    ]
    return "\n".join([one, f"{signature} {{", *calls, "}"])
