"""The kinds of number that a tensor can hold, and the kind that each op gives.

A device holds all four as f32: bool as 0 and 1, i32 as whole numbers, and f16 rounded after each op.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from chalklm.errors import ChalkError
from chalklm.graph import Array

DType = Literal["bool", "i32", "f16", "f32"]
IN_NUMPY: dict[DType, type] = {"bool": np.bool_, "i32": np.int32, "f16": np.float16, "f32": np.float32}
LARGEST_WHOLE = 2**24

_ORDER: list[str] = list(IN_NUMPY)
_TESTS = {"less", "equal", "finite"}
_CHOOSES = {"mul", "maximum", "max", "where", "copy", "concat", "pad", "floor"}  # bools give a bool
_COUNTS = {"add", "sub", "sum", "cumsum", "matmul", "scatter"}  # bools give whole numbers


def checked(dtype: DType) -> DType:
    if not isinstance(dtype, str) or dtype not in IN_NUMPY:
        raise ChalkError(f'There is no dtype {dtype!r:.40}. Choose "f32", "f16", "i32" or "bool".')
    return dtype


def dtype_of(values: Array) -> DType:
    kind = values.dtype.kind
    return "bool" if kind == "b" else "i32" if kind in "iu" else "f16" if values.dtype == np.float16 else "f32"


def result_dtype(op: str, dtypes: Sequence[DType], numbers: Sequence[float] = ()) -> DType:
    """As in PyTorch, the widest tensor decides, and a plain number matters only if it is of a wider family."""
    if op in _TESTS:
        return "bool"
    widest: DType = max(dtypes, key=_ORDER.index) if dtypes else "bool"
    if widest in ("f16", "f32"):
        return widest
    if (op not in _CHOOSES and op not in _COUNTS) or not all(isinstance(n, int | np.integer) for n in numbers):
        return "f32"
    return widest if op in _CHOOSES and not numbers else "i32"


def to_numpy(values: Array, dtype: DType) -> Array:
    if dtype == "i32" and not (np.abs(values) <= LARGEST_WHOLE).all():
        raise ChalkError(f'Whole numbers are exact only up to {LARGEST_WHOLE:,}. For larger ones, use astype("f32").')
    return values.astype(IN_NUMPY[dtype])
