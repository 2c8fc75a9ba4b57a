"""Ops on packed weights. Products and look-ups widen only a few rows at a time."""

from typing import Any

import numpy as np

from chalklm.backends.numpy.kernels import KERNELS
from chalklm.graph import Array, Node, Packed
from chalklm.graph.packed import STRETCH
from chalklm.graph.variable import as_numbers


def compute_packed(node: Node, *inputs: Any) -> Any:
    if node.op == "gather" and isinstance(table := inputs[0], Packed):
        ids, width = as_numbers(inputs[1]).astype(np.intp).ravel() % table.shape[0], table.size // table.shape[0]
        return np.array([table.between(row * width, (row + 1) * width) for row in ids]).reshape(node.shape)
    if node.op == "matmul" and len(node.shape) == 2 and isinstance(inputs[1], Packed):
        return _matmul(node, as_numbers(inputs[0]), inputs[1])
    return KERNELS[node.op](node, *map(as_numbers, inputs))


def _matmul(node: Node, a: Array, b: Packed) -> Array:
    (rows, width), result = b.shape, np.zeros(node.shape, np.float32)
    step = max(STRETCH // width, 1)
    for top in range(0, rows, step):
        some = slice(top, min(top + step, rows))
        block = b.between(some.start * width, some.stop * width).reshape(-1, width)
        if node.attrs["flip_b"]:
            result[:, some] = KERNELS["matmul"](node, a, block)
        else:
            result += KERNELS["matmul"](node, a[some] if node.attrs["flip_a"] else a[:, some], block)
    return result
