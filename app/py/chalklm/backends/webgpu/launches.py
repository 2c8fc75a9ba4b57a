"""For each kind of kernel: its shader file, constants and number of workgroups."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

from chalklm.backends.webgpu.choices import Target
from chalklm.compiler.fusion import Kernel
from chalklm.compiler.rewriting import reduction_shape
from chalklm.compiler.sizes import ceil_div, power_of_two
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
    special = _SPECIAL.get(node.op)
    return special(node, target) if special else _rows(node, node.inputs[0].shape[-1], target)


def _lanes(threads: int, lanes: int, stride: int, target: Target | None) -> dict[str, int]:
    """The constants of lanes.wgsl. With no target it uses no subgroups, as suits threads that have branched apart."""
    halvings = lanes.bit_length() - 1
    shuffles = min(halvings, max((target.subgroup // stride).bit_length() - 1, 0)) if target else 0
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
    flops, fetched = 2 * batch * m * n * k, tile.threads * (8 if tile.matrix_threads else 4)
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
        # Unrolling saves about a seventh of the time, and doubles the source that a browser must read at the start.
        "UNROLLED": not tile.shared or target.choices.unrolled or flops >= target.choices.width**2,
        "FETCHES_A": ceil_div(tile.m * tile.depth, fetched),
        "FETCHES_B": ceil_div(tile.n * tile.depth, fetched),
        "HALF": target.multiplies_in_half(node.relaxed),
    }
    groups = parts * batch * ceil_div(m, tile.m) * ceil_div(n, tile.n)
    operands = {"a": (a, a.shape[-1]), "b": (b, b.shape[-1])}
    if tile.matrix_threads:
        constants |= _matrices(target) | {"PUTS": ceil_div(tile.m * tile.n, 4 * tile.blocks_m * tile.threads)}
        return Launch("matmul_matrices", groups, constants, n, operands, flops)
    return Launch("matmul", groups, constants, n, operands, flops)


def _matvec(node: Node, target: Target) -> Launch:
    normed, flip = "epsilon" in node.attrs, node.attrs["flip_b"]
    row, *matrices = node.inputs[: -1 if normed else None]
    places, vectors, most = ceil_div(node.size, 4), ceil_div(row.size, 4), min(target.adapter.threads, 256)
    # Neighbouring threads read neighbouring numbers: along the inner side if the matrix is flipped, and else across.
    wanted = min(max(ceil_div(4 * target.choices.width, places), 8 if flip else 1), ceil_div(vectors, 2))
    side_by_side = 4 if target.choices.width >= 2**15 and not flip else 8
    lanes = target.lanes(wanted, most // side_by_side) if target.family.cooperative else 1
    threads = max(lanes * side_by_side, THREADS if target.family.cooperative else 16)
    starts = list(itertools.accumulate((matrix.size // row.size for matrix in matrices), initial=0))
    constants = {
        **_lanes(threads, lanes, 1 if flip else threads // lanes, None),
        **{f"START_{n}": starts[min(n, len(matrices))] for n in (1, 2)},
        "MATRICES": len(matrices),
        "N": node.size,
        "K": row.size,
        "TURNS": ceil_div(vectors, lanes),
        "FLIP_B": flip,
        "NORMED": normed,
        "EPSILON": float(node.attrs.get("epsilon", 0)),
    }
    operands = {"a": (row, row.size)} | {f"w{n}": (matrix, matrix.shape[-1]) for n, matrix in enumerate(matrices)}
    operands |= {"raw": (node.inputs[-1], row.size)} if normed else {}
    return Launch(
        "matvec", ceil_div(places, threads // lanes), constants, node.size, operands, 2 * node.size * row.size
    )


def _attend_in_place(node: Node, target: Target) -> Launch:
    (rows, count, heads, size), (_, capacity, _, shared, _) = node.shape, node.inputs[3].shape
    cooperative = target.family.cooperative
    slices = math.gcd(size // 4, 4 if cooperative else 16)
    places = node.size // (4 * slices)
    wanted = min(ceil_div(4 * target.choices.width, places), ceil_div(capacity, 4))
    lanes = target.lanes(wanted, min(target.adapter.threads, 256) // 4) if cooperative else 1
    threads = max(4 * lanes, target.family.attention_threads)
    constants = {
        **_lanes(threads, lanes, threads // lanes, None),
        "ROWS": rows,
        "COUNT": count,
        "HEADS": heads,
        "KEY_HEADS": shared,
        "CAPACITY": capacity,
        "VECTORS": size // 4,
        "SLICES": slices,
        "SCALE": size**-0.5,
    }
    operands = {name: (source, size) for name, source in zip(("q", "k", "v", "store"), node.inputs, strict=False)}
    operands["start"] = node.inputs[4], 1
    return Launch("cache", ceil_div(places, threads // lanes), constants, size, operands, 2 * node.size * capacity)


def _matrices(target: Target) -> dict[str, Any]:
    adapter = target.adapter
    shape = {"MATRIX_M": adapter.matrix_m, "MATRIX_N": adapter.matrix_n, "MATRIX_K": adapter.matrix_k}
    rolled = adapter.software  # which takes minutes over unrolled products
    return {**shape, "SUBGROUP": adapter.matrix_threads, "HALF": True, "ROLLED": rolled}


def _attention(node: Node, target: Target) -> Launch:
    batch, time, heads, size = node.shape
    kind, names, products = {
        "attention": ("forward", ["q", "k", "v"], 2),
        "attention_queries": ("queries", ["q", "k", "v", "g", "y", "notes"], 3),
        "attention_keys": ("keys", ["q", "k", "v", "g", "notes"], 4),
    }[node.op]
    constants: dict[str, Any] = {
        "PASS": kind,
        "IS_FORWARD": kind == "forward",
        "BATCH": batch,
        "TIME": time,
        "HEADS": heads,
        "SIZE": size,
        "SCALE": size**-0.5,
        "RATE": float(node.attrs["rate"]),
    }
    operands = {name: (source, source.shape[-1]) for name, source in zip(names, node.inputs, strict=False)}
    if fitted := target.matrix_attention(size, node.relaxed):
        (width, block), file, tile = fitted, "attention_matrices", 4 * target.adapter.matrix_m
        threads = 4 * target.adapter.matrix_threads
        constants |= _matrices(target) | {"THREADS": threads, "WIDTH": width, "BLOCK": block, "IS_KEYS": kind == "keys"}
        shared_out = {"FETCHES": block * width, "OWN_FETCHES": tile * width, "EIGHTS": tile * block}  # numbers
        constants |= {name: ceil_div(count, 8 * threads) for name, count in shared_out.items()}
    else:
        constants |= _attention_lanes(batch * time * heads, ceil_div(size, 4), target)
        file, tile = "attention", constants["THREADS"] // constants["LANES"] * constants["ROWS"]
    return Launch(file, batch * heads * ceil_div(time, tile), constants, size, operands, products * node.size * time)


def _attention_lanes(positions: int, vectors: int, target: Target) -> dict[str, Any]:
    """With few positions to go round, each is shared among more threads."""
    family = target.family
    crowded = positions * vectors >= 2 * family.attention_rows * family.attention_slices * target.choices.width
    lanes = target.lanes(ceil_div(vectors, family.attention_slices), 32)
    slices, threads = ceil_div(vectors, lanes), max(family.attention_threads, 4 * lanes)
    block = max(min(16, power_of_two(256 // (slices * lanes) + 1) // 2), 4)
    stride = 2 if 2 * lanes <= target.subgroup else 1  # neighbours that read one address halve the cost of the read
    return {
        **_lanes(threads, lanes, stride, target),
        "ROWS": family.attention_rows if crowded else 1,
        "SLICES": slices,
        "BLOCK": block,
        "SHARED": family.cooperative and vectors <= 64,
        "FETCHES": ceil_div(block * slices * lanes, threads),
    }


def _scatter(node: Node, target: Target) -> Launch:
    (values, ids), (rows, columns) = node.inputs, node.shape[-2:]
    slices = math.gcd(ceil_div(columns, 4), 4 if node.size >= 32 * target.choices.width else 1)
    constants = {
        "THREADS": THREADS,
        "ROWS": rows,
        "COLUMNS": columns,
        "COUNT": ids.size,
        "SLICES": slices,
        "PARTS": node.attrs["parts"],
        "STRETCH": node.attrs["stretch"],
    }
    groups = ceil_div(math.prod(node.shape[:-1]) * ceil_div(columns, 4 * slices), THREADS)
    operands = {"values": (values, columns), "ids": (ids, ids.size)}
    return Launch("scatter", groups, constants, columns, operands, values.size)


def _sample(node: Node, target: Target) -> Launch:
    probabilities, settings = node.inputs
    columns = probabilities.shape[-1]
    lanes = target.lanes(ceil_div(columns, 16))
    constants = {**_lanes(lanes, lanes, 1, target), "COLUMNS": columns, "TURNS": ceil_div(columns, 4 * lanes)}
    operands = {"probabilities": (probabilities, columns), "settings": (settings, 4)}
    return Launch("sample", node.size, constants, 1, operands, probabilities.size)


_SPECIAL = {
    "matmul": _matmul,
    "matvec": _matvec,
    "attend_in_place": _attend_in_place,
    "scatter": _scatter,
    "sample": _sample,
    "sample_rows": _sample,
}
