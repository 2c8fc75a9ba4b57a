"""torch.linalg: norms, and the singular values and vectors with which embeddings are drawn."""

from typing import Any

import numpy as np

from chalklm.torch.autograd import Function
from chalklm.torch.errors import NotCoveredError, missing_from
from chalklm.torch.functions import reductions
from chalklm.torch.handle import Tensor, array_of, from_array, sizes_of

__getattr__ = missing_from("torch.linalg")


def vector_norm(x: Tensor, ord: float = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return reductions.norm(x, ord, dim, keepdim, dtype=dtype)


def norm(input: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    if ord not in (None, "fro") and (input.ndim if dim is None else len(sizes_of([dim]))) > 1:
        raise NotCoveredError(f"The matrix norm of order {ord!r}", "Use torch.linalg.vector_norm.")
    return reductions.norm(input, ord, dim, keepdim, dtype=dtype)


_Factors = reductions.result_type("linalg_svd", "U S Vh")


class _Svd(Function):
    """NumPy works it out, on the host."""

    @staticmethod
    def forward(ctx: Any, matrices: Tensor, full: bool) -> tuple[Tensor, ...]:
        reductions.only_floats([matrices], ())
        ctx.save_for_backward(*map(from_array, np.linalg.svd(array_of(matrices), full)))
        return tuple(ctx.saved_tensors)

    @staticmethod
    def backward(ctx: Any, of_left: Tensor, of_values: Tensor, of_right: Tensor) -> tuple[Tensor, None]:
        if array_of(of_left).any() or array_of(of_right).any():
            raise NotCoveredError("The gradient of singular vectors", "Use .detach() on them.")
        left, values, right = ctx.saved_tensors
        rank = values.shape[-1]
        return left[..., :rank] * of_values[..., None, :] @ right[..., :rank, :], None


def svd(A: Tensor, full_matrices: bool = True) -> Any:
    return _Factors(*_Svd.apply(A, full_matrices))


def svdvals(A: Tensor) -> Any:
    return svd(A, False).S
