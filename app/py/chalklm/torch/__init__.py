"""PyTorch's spelling, on ChalkLM's ops. It is what `import torch` gives in the page and under `chalklm run`.

engine/ notes calls and runs them; cells.py and views.py make tensors mutable; functions/ has the ops.
"""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from chalklm.torch import (
    amp,
    autograd,
    backends,
    cuda,
    distributed,
    distributions,
    dtypes,
    jacobians,
    linalg,
    nn,
    optim,
    printing,
    serialization,
    testing,
    utils,
)
from chalklm.torch.amp import autocast
from chalklm.torch.dtypes import Size, device, dtype, finfo, iinfo, promote_types
from chalklm.torch.errors import NotCoveredError, missing_from
from chalklm.torch.functions import drawing, ordering, products, reductions
from chalklm.torch.generator import DEFAULT as default_generator
from chalklm.torch.generator import Generator
from chalklm.torch.handle import FUNCTIONS, Tensor
from chalklm.torch.installing import VERSIONS

__all__ = ["Generator", "Size", "Tensor", "autocast", "default_generator", "device", "dtype", "finfo", "iinfo"]
__all__ += ["amp", "autograd", "backends", "cuda", "distributed", "nn", "optim", "promote_types", "utils"]
__all__ += ["distributions", "linalg", "testing"]
_ADDING_FUNCTIONS = drawing, ordering, printing, products, reductions, serialization

__version__ = VERSIONS["torch"]
__getattr__ = missing_from("torch")
e, inf, nan, newaxis, pi = math.e, math.inf, math.nan, None, math.pi
strided, contiguous_format, preserve_format = Tensor.layout, "torch.contiguous_format", "torch.preserve_format"
version = SimpleNamespace(cuda=None)


def compile(model: Any = None, **options: Any) -> Any:
    """Every step is compiled already."""
    return (lambda function: function) if model is None else model


def get_default_dtype() -> dtype:
    return dtypes.float32


def set_default_dtype(d: dtype) -> None:
    if d is not dtypes.float32:
        raise NotCoveredError(f"A default dtype of {d}", "Give each tensor its dtype.")


def _changes_nothing(*given: Any, **named: Any) -> None:
    pass


set_default_device: Callable[..., None] = _changes_nothing
set_float32_matmul_precision = set_num_threads = use_deterministic_algorithms = set_default_device

vars(autograd).update(functional=jacobians, gradcheck=jacobians.gradcheck)
globals().update(FUNCTIONS | dtypes.NAMED)
