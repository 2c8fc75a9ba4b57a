"""torch.linalg: only the norms."""

from typing import Any

from chalklm.torch.errors import NotCoveredError, missing_from
from chalklm.torch.functions import reductions
from chalklm.torch.handle import Tensor, sizes_of

__getattr__ = missing_from("torch.linalg")


def vector_norm(x: Tensor, ord: float = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    return reductions.norm(x, ord, dim, keepdim, dtype=dtype)


def norm(input: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    if ord not in (None, "fro") and (input.ndim if dim is None else len(sizes_of([dim]))) > 1:
        raise NotCoveredError(f"The matrix norm of order {ord!r}", "Use torch.linalg.vector_norm.")
    return reductions.norm(input, ord, dim, keepdim, dtype=dtype)
