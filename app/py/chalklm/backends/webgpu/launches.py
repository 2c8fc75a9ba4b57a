"""For each kind of kernel: its shader file, constants and number of workgroups."""

import math
from dataclasses import dataclass, field
from typing import Any

from chalklm.backends.fusion import Kernel
from chalklm.backends.rewriting import reduction_shape
from chalklm.backends.sizes import ceil_div, power_of_two
from chalklm.backends.webgpu.choices import Target
from chalklm.graph import Node

THREADS = 128


@dataclass(frozen=True)
class Launch:
    file: str
    groups: int
    constants: dict[str, Any]
    columns: int  # of the result, as the shader sees it
    operands: dict[str, tuple[Node, int]] = field(default_factory=dict)  # by the shader's name: (node, columns)
    flops: int = 0


def launch(kernel: Kernel, target: Target) -> Launch:
    node = kernel.anchor
    if node is None:
        size = ceil_div(kernel.size, 4) * 4  # buffers have room for a whole last vector
        return Launch("elementwise", ceil_div(size, 4 * THREADS), {"THREADS": THREADS, "SIZE": size}, size, flops=size)
    if node.op in ("sum", "max"):
        outer, length, inner = reduction_shape(node)
        return _rows(node, length, target) if inner == 1 else _columns(node, outer, length, inner, target)
    if node.op.startswith("attention"):
        return _attention(node, target)
    special = {"matmul": _matmul, "scatter": _scatter, "sample": _sample}.get(node.op)
    return special(node, target) if special else _rows(node, node.inputs[0].shape[-1], target)


def _lanes(threads: int, lanes: int, stride: int, target: Target) -> dict[str, int]:
    """The constants of lanes.wgsl."""
    halvings = lanes.bit_length() - 1
    shuffles = min(halvings, max((target.subgroup // stride).bit_length() - 1, 0))
    rounds = ceil_div(halvings - shuffles, 2)
    return {"THREADS": threads, "LANES": lanes, "STRIDE": stride, "SHUFFLES": shuffles, "ROUNDS": rounds}


def _rows(node: Node, columns: int, target: Target) -> Launch:
    rows, vectors = node.inputs[0].size // columns, ceil_div(columns, 4)
    lanes = target.lanes(ceil_div(vectors, 4 if rows * vectors >= 4 * target.choices.width else 1))
    threads = max(lanes, THREADS)
    constants = {
        **_lanes(threads, lanes, 1, target),
        "OP": node.op,
        "ROWS": rows,
        "COLUMNS": columns,
        "TURNS": ceil_div(vectors, lanes),
        "EPSILON": float(node.attrs.get("epsilon", 0)),
    }
    operands = {name: (source, columns) for name, source in zip("xg", node.inputs, strict=False)}
    groups = ceil_div(rows, threads // lanes)
    return Launch("rows", groups, constants, node.size // rows, operands, 3 * rows * columns)


def _columns(node: Node, outer: int, length: int, columns: int, target: Target) -> Launch:
    places = outer * ceil_div(columns, 4)
    wanted = min(ceil_div(length, 4), ceil_div(4 * target.choices.width, places))
    lanes = target.lanes(wanted, 32) if target.family.cooperative else 1
    stride = max(THREADS // lanes, 4)
    constants = {
        **_lanes(lanes * stride, lanes, stride, target),
        "KEEP_LARGEST": node.op == "max",
        "OUTER": outer,
        "LENGTH": length,
        "COLUMNS": columns,
        "TURNS": ceil_div(length, lanes),
    }
    source = node.inputs[0]
    return Launch("columns", ceil_div(places, stride), constants, columns, {"x": (source, columns)}, source.size)


def _matmul(node: Node, target: Target) -> Launch:
    (a, b), tile, parts = node.inputs, node.attrs["tile"], node.attrs["parts"]
    m, n = node.shape[-2:]
    batch = node.size // (parts * m * n)
    k = a.size // (batch * m)
    constants = {
        "THREADS": tile.threads,
        "BATCH": batch,
        "M": m,
        "N": n,
        "K": k,
        "PARTS": parts,
        "STRETCH": node.attrs["stretch"],
        "FLIP_A": node.attrs["flip_a"],
        "FLIP_B": node.attrs["flip_b"],
        "TILE_M": tile.m,
        "TILE_N": tile.n,
        "BLOCKS_M": tile.blocks_m,
        "BLOCKS_N": tile.blocks_n,
        "DEPTH": tile.depth,
        "SHARED": tile.shared,
        "FETCHES_A": tile.m * tile.depth // (4 * tile.threads),
        "FETCHES_B": tile.n * tile.depth // (4 * tile.threads),
        "HALF": target.multiplies_in_half(node.relaxed),
    }
    groups = parts * batch * ceil_div(m, tile.m) * ceil_div(n, tile.n)
    operands = {"a": (a, a.shape[-1]), "b": (b, b.shape[-1])}
    return Launch("matmul", groups, constants, n, operands, 2 * batch * m * n * k)


def _attention(node: Node, target: Target) -> Launch:
    batch, time, heads, size = node.shape
    family, vectors = target.family, ceil_div(size, 4)
    kind, names, products = {
        "attention": ("forward", ["q", "k", "v"], 2),
        "attention_queries": ("queries", ["q", "k", "v", "g", "y", "notes"], 3),
        "attention_keys": ("keys", ["q", "k", "v", "g", "notes"], 4),
    }[node.op]
    # With few positions to go round, each is shared among more threads.
    crowded = (
        batch * time * heads * vectors >= 2 * family.attention_rows * family.attention_slices * target.choices.width
    )
    rows = family.attention_rows if crowded else 1
    lanes = target.lanes(ceil_div(vectors, family.attention_slices), 32)
    slices, threads = ceil_div(vectors, lanes), max(family.attention_threads, 4 * lanes)
    block = max(min(16, power_of_two(256 // (slices * lanes) + 1) // 2), 4)
    stride = 2 if 2 * lanes <= target.subgroup else 1  # neighbours that read one address halve the cost of the read
    constants = {
        **_lanes(threads, lanes, stride, target),
        "PASS": kind,
        "IS_FORWARD": kind == "forward",
        "BATCH": batch,
        "TIME": time,
        "HEADS": heads,
        "SIZE": size,
        "SCALE": size**-0.5,
        "RATE": float(node.attrs["rate"]),
        "ROWS": rows,
        "SLICES": slices,
        "BLOCK": block,
        "SHARED": family.cooperative and vectors <= 64,
        "FETCHES": ceil_div(block * slices * lanes, threads),
    }
    operands = {name: (source, source.shape[-1]) for name, source in zip(names, node.inputs, strict=False)}
    groups = batch * heads * ceil_div(time, threads // lanes * rows)
    return Launch("attention", groups, constants, size, operands, products * node.size * time)


def _scatter(node: Node, target: Target) -> Launch:
    (values, ids), (rows, columns) = node.inputs, node.shape[-2:]
    constants = {
        "THREADS": THREADS,
        "ROWS": rows,
        "COLUMNS": columns,
        "COUNT": ids.size,
        "PARTS": node.attrs["parts"],
        "STRETCH": node.attrs["stretch"],
    }
    groups = ceil_div(math.prod(node.shape[:-1]) * ceil_div(columns, 4), THREADS)
    operands = {"values": (values, columns), "ids": (ids, ids.size)}
    return Launch("scatter", groups, constants, columns, operands, values.size)


def _sample(node: Node, target: Target) -> Launch:
    chances, settings = node.inputs
    lanes = target.lanes(ceil_div(chances.size, 16))
    constants = {**_lanes(lanes, lanes, 1, target), "COLUMNS": chances.size, "TURNS": ceil_div(chances.size, 4 * lanes)}
    operands = {"chances": (chances, chances.size), "settings": (settings, 4)}
    return Launch("sample", 1, constants, 1, operands, chances.size)
