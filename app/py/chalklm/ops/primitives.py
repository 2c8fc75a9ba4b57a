"""The nodes behind a tensor's own operators and methods, each with its shape rule.

They stand below `Tensor`, and their gradients above it, in the module of their family.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalklm.errors import ChalkError
from chalklm.graph import Node, Shape

Axes = int | Sequence[int] | None
LARGEST = 3e38  # stands in for infinity, which shaders cannot write


class ShapeError(ChalkError):
    """Tensors whose shapes do not suit an op."""


def axis_of(x: Node, axis: int) -> int:
    """`axis` counted from the front."""
    if not -len(x.shape) <= axis < len(x.shape):
        raise ShapeError(f"A tensor of shape {x.shape} has {len(x.shape)} axes, so there is no axis {axis}.")
    return axis % len(x.shape)


def resized(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def fill(shape: Sequence[int], value: float) -> Node:
    value = float(value)
    return Node("fill", (), shape, value=value if abs(value) <= LARGEST else math.copysign(LARGEST, value))


def constant(values: ArrayLike) -> Node:
    array = np.array(np.array(values, np.float32).clip(-LARGEST, LARGEST), order="C")
    return Node("constant", (), array.shape, values=array)


def pointwise(op: str, *operands: Node | float) -> Node:
    """Operands broadcast as in NumPy."""
    shapes = list(dict.fromkeys(x.shape for x in operands if isinstance(x, Node)))
    try:
        shape = shapes[0] if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        raise ShapeError(
            f"Shapes {' and '.join(map(str, shapes))} cannot be combined element by element: "
            "counting from the last axis, the sizes must be equal or 1."
        ) from None
    return Node(op, [broadcast(x, shape) if isinstance(x, Node) else fill(shape, x) for x in operands], shape)


def reshape(x: Node, shape: Sequence[int]) -> Node:
    known = math.prod(n for n in shape if n != -1)
    sizes = tuple(x.size // max(known, 1) if n == -1 else n for n in shape)
    if math.prod(sizes) != x.size or any(n < 0 for n in sizes):
        raise ShapeError(f"Shape {x.shape} holds {x.size} numbers, which cannot be laid out as {tuple(shape)}.")
    return x if sizes == x.shape else Node("reshape", [x], sizes)


def permute(x: Node, order: Sequence[int]) -> Node:
    order = tuple(axis_of(x, axis) for axis in order)
    if sorted(order) != list(range(len(x.shape))):
        raise ShapeError(f"The order {order} must name each axis of shape {x.shape} once.")
    return Node("permute", [x], [x.shape[axis] for axis in order], order=order)


def broadcast(x: Node, shape: Sequence[int]) -> Node:
    shape = tuple(shape)
    if x.shape == shape:
        return x
    padded = (1,) * (len(shape) - len(x.shape)) + x.shape
    if len(padded) != len(shape) or any(have not in (1, want) for have, want in zip(padded, shape, strict=True)):
        raise ShapeError(f"Shape {x.shape} cannot be repeated to fill shape {shape}.")
    return reshape(x, shape) if padded == shape else Node("broadcast", [reshape(x, padded)], shape)


def narrow(x: Node, axis: int, start: int, length: int, step: int = 1) -> Node:
    if length == x.shape[axis]:
        return x
    return Node("slice", [x], resized(x.shape, axis, length), axis=axis, start=start, step=step)


def gather(table: Node, ids: Node) -> Node:
    return Node("gather", [table, ids], ids.shape + table.shape[1:])


def index(x: Node, key: Any) -> Node:
    """NumPy's basic indexing: numbers, slices, None and ..."""
    keys, whole = list(key) if isinstance(key, tuple) else [key], x.shape
    if not all(part is None or part is Ellipsis or isinstance(part, int | slice) for part in keys):
        raise ShapeError("Index a tensor with whole numbers, slices, None and ..., or with one tensor of ids alone.")
    unnamed = len(whole) - sum(isinstance(part, int | slice) for part in keys)
    if unnamed < 0:
        raise ShapeError(f"Shape {whole} has {len(whole)} axes, but {len(whole) - unnamed} are indexed.")
    at = keys.index(Ellipsis) if Ellipsis in keys else len(keys)
    keys[at : at + 1] = [slice(None)] * unnamed
    shape, axis = [], 0
    for part in keys:
        if part is None:
            shape.append(1)
            continue
        taken = range(whole[axis])[part if isinstance(part, slice) else slice(part, part + 1 or None)]
        if not taken or taken.step < 0:
            raise ShapeError(f"Index {part} takes nothing from axis {axis} of shape {whole}, or goes backwards.")
        x = narrow(x, axis, taken.start, len(taken), taken.step)
        shape += [len(taken)] if isinstance(part, slice) else []
        axis += 1
    return reshape(x, shape)


def reduce(op: str, x: Node, axis: Axes, keepdims: bool) -> Node:
    """A node reduces one run of neighbouring axes, `first` to `last`, and keeps them with size 1."""
    named = range(len(x.shape)) if axis is None else [axis] if isinstance(axis, int) else axis
    axes = {axis_of(x, a) for a in named}
    kept = [n for a, n in enumerate(x.shape) if a not in axes]
    for first in sorted(a for a in axes if a - 1 not in axes):
        last = min(a for a in axes if a >= first and a + 1 not in axes)
        shape = tuple(1 if first <= a <= last else n for a, n in enumerate(x.shape))
        if shape != x.shape:
            x = Node(op, [x], shape, first=first, last=last)
    return x if keepdims else reshape(x, kept)


def matmul(a: Node, b: Node) -> Node:
    """(..., m, k) @ (..., k, n) gives (..., m, n). The leading axes broadcast."""
    if len(a.shape) < 1 or len(b.shape) < 2 or a.shape[-1] != b.shape[-2]:
        raise ShapeError(
            f"Shapes {a.shape} and {b.shape} cannot be multiplied with @: "
            "the last size on the left must equal the second-to-last on the right."
        )
    if len(b.shape) == 2:
        (a2, flip_a), (b2, flip_b) = _unflipped(reshape(a, (math.prod(a.shape[:-1]), a.shape[-1]))), _unflipped(b)
        return reshape(product(a2, b2, flip_a, flip_b), (*a.shape[:-1], b.shape[1]))
    try:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ShapeError(f"Shapes {a.shape} and {b.shape} cannot be multiplied with @: leading sizes differ.") from None
    (a, flip_a), (b, flip_b) = _unflipped(a), _unflipped(b)
    a, b = (reshape(broadcast(x, batch + x.shape[-2:]), (math.prod(batch), *x.shape[-2:])) for x in (a, b))
    result = product(a, b, flip_a, flip_b)
    return reshape(result, (*batch, *result.shape[1:]))


def _unflipped(x: Node) -> tuple[Node, bool]:
    """A transposed operand is only another way to read the original."""
    axes = len(x.shape)
    if x.op == "permute" and x.attrs["order"] == (*range(axes - 2), axes - 1, axes - 2):
        original, flipped = _unflipped(x.inputs[0])
        return original, not flipped
    return x, False


def product(a: Node, b: Node, flip_a: bool, flip_b: bool) -> Node:
    """Both are matrices, or both are equally long stacks of matrices."""
    shape = (*a.shape[:-2], a.shape[-1 if flip_a else -2], b.shape[-2 if flip_b else -1])
    return Node("matmul", [a, b], shape, flip_a=flip_a, flip_b=flip_b)
