"""Matrix products."""

from __future__ import annotations

import numpy as np

from chalklm.ops import movement
from chalklm.ops.tensor import Gradients, ShapeError, Tensor, gradient, record


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """(..., m, k) @ (..., k, n) gives (..., m, n). The leading axes broadcast."""
    if a.ndim < 1 or b.ndim < 2 or a.shape[-1] != b.shape[-2]:
        raise ShapeError(
            f"Shapes {a.shape} and {b.shape} cannot be multiplied with @: "
            "the last size on the left must equal the second-to-last on the right."
        )
    if b.ndim == 2:
        (a2, flip_a), (b2, flip_b) = _unflipped(a.reshape(-1, a.shape[-1])), _unflipped(b)
        return _product(a2, b2, flip_a, flip_b).reshape(*a.shape[:-1], b.shape[1])
    try:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ShapeError(f"Shapes {a.shape} and {b.shape} cannot be multiplied with @: leading sizes differ.") from None
    (a, flip_a), (b, flip_b) = _unflipped(a), _unflipped(b)
    a, b = (movement.broadcast(x, batch + x.shape[-2:]).reshape(-1, *x.shape[-2:]) for x in (a, b))
    result = _product(a, b, flip_a, flip_b)
    return result.reshape(*batch, *result.shape[1:])


def _unflipped(x: Tensor) -> tuple[Tensor, bool]:
    """A transposed operand is only another way to read the original."""
    if x.node.op == "permute" and x.node.attrs["order"] == (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2):
        original, flipped = _unflipped(Tensor(x.node.inputs[0]))
        return original, not flipped
    return x, False


def _product(a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> Tensor:
    """Both are matrices, or both are equally long stacks of matrices."""
    shape = (*a.shape[:-2], a.shape[-1 if flip_a else -2], b.shape[-2 if flip_b else -1])
    return record("matmul", [a, b], shape, flip_a=flip_a, flip_b=flip_b)


@gradient("matmul")
def _matmul_gradient(g: Tensor, y: Tensor, a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> Gradients:
    for_b = _product(g, a, True, flip_a) if flip_b else _product(a, g, not flip_a, False)
    for_a = _product(b, g, flip_b, True) if flip_a else _product(g, b, False, not flip_b)
    return for_a, for_b
