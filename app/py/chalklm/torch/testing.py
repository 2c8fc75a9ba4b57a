"""torch.testing, with which exercises check themselves."""

from typing import Any

import numpy as np

from chalklm.torch import dtypes
from chalklm.torch.errors import missing_from
from chalklm.torch.functions.creation import as_tensor
from chalklm.torch.handle import array_of

__getattr__ = missing_from("torch.testing")
_TOLERANCES = {dtypes.float16: (1e-3, 1e-5), dtypes.float32: (1.3e-6, 1e-5), dtypes.float64: (1e-7, 1e-7)}


def assert_close(
    actual: Any, expected: Any, *, rtol: Any = None, atol: Any = None, equal_nan: bool = False, msg: str = ""
) -> None:
    actual, expected = as_tensor(actual), as_tensor(expected)
    for name in ("shape", "dtype"):
        if (got := getattr(actual, name)) != (wanted := getattr(expected, name)):
            raise AssertionError(msg or f"The values for attribute {name!r} do not match: {got} != {wanted}.")
    if rtol is None or atol is None:
        rtol, atol = _TOLERANCES.get(actual.dtype, (0, 0))
    if wrong := int((~np.isclose(array_of(actual), array_of(expected), rtol, atol, equal_nan)).sum()):
        raise AssertionError(msg or f"Tensors are not close: {wrong} of {actual.numel()} elements differ.")
