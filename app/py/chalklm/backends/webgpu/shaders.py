"""Puts one kernel's WGSL together: constants, the shader file, and functions for its reads and writes."""

import functools
from dataclasses import dataclass
from typing import Any

from chalklm.backends.fusion import Kernel
from chalklm.backends.sizes import ceil_div
from chalklm.backends.templates import specialise
from chalklm.backends.webgpu.bindings import Bindings
from chalklm.backends.webgpu.choices import Target
from chalklm.backends.webgpu.expressions import Body
from chalklm.backends.webgpu.launches import Launch
from chalklm.backends.webgpu.memory import Memory, Storage
from chalklm.graph import Node

MOST_GROUPS = 65535


@dataclass(frozen=True)
class Source:
    code: str
    kinds: list[str]  # of each binding
    storages: list[Storage]  # from binding 1 on
    arguments: list[int]
    groups: tuple[int, int]


def write_shader(kernel: Kernel, launch: Launch, memory: Memory, target: Target) -> Source:
    sides = [node for node in kernel.stores if node.op == "side"]
    results = [node for node in kernel.stores if node.op != "side"]
    written = dict.fromkeys(results, launch.columns % 4 == 0) | {side: side.shape[-1] % 4 == 0 for side in sides}
    bindings, stored, anchor = Bindings(memory, target, written), set(kernel.reads), kernel.anchor

    functions = [_reader(name, *operand, Body(bindings, stored)) for name, operand in launch.operands.items()]
    functions.append(_writer("put", anchor, results, launch.columns, Body(bindings, stored)))
    if anchor is not None and anchor.attrs.get("sides"):
        side = sides[0] if sides else None
        functions.append(_writer("put_side", side, sides, side.shape[-1] if side else 4, Body(bindings, stored)))
    if anchor is not None and anchor.attrs.get("rate"):
        body = Body(bindings, stored)
        functions.append(_function("stream() -> u32", body, f"return {body.stream(anchor)};"))
    declarations, kinds = bindings.declare()

    down = ceil_div(launch.groups, MOST_GROUPS)
    across = ceil_div(launch.groups, down)
    constants = launch.constants | {"GROUPS_ACROSS": across}
    needs = {
        "f16": constants.get("HALF") or (target.adapter.f16 and any(storage.half for storage in bindings.used)),
        "subgroups": constants.get("SHUFFLES"),
    }
    enables = [f"enable {feature};" for feature, needed in needs.items() if needed]
    code = "\n".join([*enables, _template(launch.file, tuple(constants.items())), *declarations, *functions])
    return Source(code, kinds, list(bindings.used), bindings.arguments, (across, down))


@functools.lru_cache(256)
def _template(file: str, constants: tuple[tuple[str, Any], ...]) -> str:
    suffixes = {bool: "", int: "u", float: "f"}
    numbers = [(name, value) for name, value in constants if not isinstance(value, str)]
    lines = [f"const {name} = {str(value).lower()}{suffixes[type(value)]};" for name, value in numbers]
    return "\n".join([*lines, *(specialise(f"wgsl/{name}.wgsl", dict(constants)) for name in ("common", file))])


def _function(signature: str, body: Body, *ending: str) -> str:
    return "\n".join([f"fn {signature} {{", *body.lines, *ending, "}"])


def _reader(name: str, node: Node, columns: int, body: Body) -> str:
    """Where rows are not whole vectors, elements are read one by one, with zeros past the end of the row."""
    signature = f"{name}(row: u32, column: u32) -> vec4f"
    if columns % 4 == 0:
        return _function(signature, body, f"return {body.value(node, body.let(f'row * {columns}u + column'), True)};")
    one = _function(f"{name}_one(i: u32) -> f32", body, f"return {body.value(node, 'i', False)};")
    parts = [f"{name}_one(row * {columns}u + column + {n}u)" if n < columns else "0.0" for n in range(4)]
    inside = f"column + FOUR < vec4u({columns}u)"
    return f"{one}\nfn {signature} {{ return select(vec4f(), vec4f({', '.join(parts)}), {inside}); }}"


def _writer(name: str, given: Node | None, results: list[Node], columns: int, body: Body) -> str:
    """Takes the value of `given`, works the results out from it, and only then stores them, perhaps over inputs."""
    wide, signature = columns % 4 == 0, f"{name}(row: u32, column: u32, value: vec4f)"
    if given is not None:
        body.known[given, "i", wide] = "value"
    stores = [body.bindings.write(node, "i", body.value(node, "i", wide)) for node in results]
    if wide:
        body.lines.insert(0, f"let i = row * {columns}u + column;")
        return _function(signature, body, *stores)
    calls = [
        f"if (column + {n}u < {columns}u) {{ {name}_one(row * {columns}u + column + {n}u, value[{n}]); }}"
        for n in range(min(columns, 4))
    ]
    return "\n".join([_function(f"{name}_one(i: u32, value: f32)", body, *stores), f"fn {signature} {{", *calls, "}"])
