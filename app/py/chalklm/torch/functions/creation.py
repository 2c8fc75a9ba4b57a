"""Tensors from Python's numbers, or from nothing. They begin on the host."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from chalklm.graph import Array
from chalklm.torch import dtypes
from chalklm.torch.functions.conversion import cast, from_numpy
from chalklm.torch.handle import Tensor, array_of, from_array, function, offer, sizes_of


def made(
    numbers: Any,
    usual: dtypes.dtype,
    dtype: Any = None,
    requires_grad: bool = False,
    device: Any = None,
    layout: Any = None,
    pin_memory: bool = False,
    memory_format: Any = None,
) -> Tensor:
    """Takes the options that all of these functions have."""
    if device is not None:
        dtypes.device(device)
    kind = usual if dtype is None else dtypes.as_dtype(dtype)
    return from_array(np.asarray(numbers, kind.numpy)).requires_grad_(requires_grad)


def _plain(data: Any) -> Any:
    if isinstance(data, Tensor):
        return data.dtype.numpy.type(data.item())
    return [_plain(each) for each in data] if isinstance(data, list | tuple) else data


def _widest(data: Any) -> dtypes.dtype:
    if isinstance(data, list | tuple):
        return functools.reduce(dtypes.promote_types, map(_widest, data))
    return data.dtype if isinstance(data, Tensor) else _numbers(data)[1]


def _numbers(data: Any) -> tuple[Array, dtypes.dtype]:
    """Python's floats become float32, and NumPy's numbers keep their dtype."""
    if isinstance(data, Tensor | np.ndarray | np.generic):
        array = np.array(array_of(data))
        return array, dtypes.of_numpy(array.dtype)
    sample = data
    while isinstance(sample, list | tuple) and sample:
        sample = sample[0]
    if isinstance(sample, Tensor):
        return np.array(_plain(data)), _widest(data)
    array = np.array(data)
    if isinstance(sample, np.ndarray | np.generic):
        return array, dtypes.of_numpy(array.dtype)
    return array, dtypes.USUAL[dtypes.of_numpy(array.dtype).family]


@function
def tensor(data: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    return made(*_numbers(data), dtype, **options)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    data = from_numpy(data) if isinstance(data, np.ndarray) else data
    return cast(data, dtype) if isinstance(data, Tensor) else tensor(data, dtype=dtype)


offer("as_tensor asarray", as_tensor, as_method=False)


def _kind_of(number: Any) -> dtypes.dtype:
    return dtypes.USUAL[_numbers(number)[1].family]


@function
def full(size: Any, fill_value: Any, **options: Any) -> Tensor:
    return made(np.full(sizes_of([size]), array_of(fill_value)), _kind_of(fill_value), **options)


def _like(make: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def like(input: Tensor, *given: Any, dtype: Any = None, **options: Any) -> Tensor:
        return make(input.shape, *given, dtype=dtype or input.dtype, **options)

    return like


def _new(make: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda self, *given, dtype=None, **options: make(*given, dtype=dtype or self.dtype, **options)


def offer_with_like(name: str, make: Callable[..., Tensor]) -> None:
    offer(name, make, as_method=False)
    offer(f"{name}_like", _like(make), as_method=False)


def _filled(value: int) -> Callable[..., Tensor]:
    def make(*sizes: Any, size: Any = None, **options: Any) -> Tensor:
        return made(np.full(sizes_of(sizes if size is None else [size]), value, np.int8), dtypes.float32, **options)

    return make


zeros, ones = _filled(0), _filled(1)
for _name, _make in {"zeros": zeros, "ones": ones, "empty": zeros, "full": full}.items():
    offer_with_like(_name, _make)
    offer(f"new_{_name}", _new(_make), as_function=False)
offer("new_tensor", _new(tensor), as_function=False)


@function
def arange(start: Any = 0, end: Any = None, step: Any = 1, **options: Any) -> Tensor:
    given = (0, start, step) if end is None else (start, end, step)
    start, end, step = (x if type(x) is int else array_of(x).item() for x in given)
    if options.get("dtype") is dtypes.int64:
        start, end, step = int(start), int(end), int(step)
    if not step or (end - start) * step < 0:
        raise RuntimeError("arange needs a step that leads from its start to its end")
    numbers = start + np.arange(math.ceil((end - start) / step), dtype=np.int64) * step
    return made(numbers, dtypes.float32 if isinstance(start + end + step, float) else dtypes.int64, **options)


def _spaced(start: Any, end: Any, steps: int, kind: dtypes.dtype | None) -> Array:
    number = float if kind is None or kind.is_floating_point else int
    return np.linspace(float(number(start)), float(number(end)), steps)


@function
def linspace(start: Any, end: Any, steps: int, **options: Any) -> Tensor:
    return made(_spaced(start, end, steps, options.get("dtype")), dtypes.float32, **options)


@function
def logspace(start: Any, end: Any, steps: int, base: float = 10.0, **options: Any) -> Tensor:
    return made(float(base) ** _spaced(start, end, steps, options.get("dtype")), dtypes.float32, **options)


@function
def eye(n: int, m: int | None = None, **options: Any) -> Tensor:
    return made(np.eye(n, m), dtypes.float32, **options)


class _Typed(type):
    """torch.LongTensor and its kin, which make tensors and recognise them."""

    dtype: dtypes.dtype

    def __call__(cls, *data: Any) -> Tensor:
        return (zeros if all(isinstance(x, int) for x in data) else tensor)(*data or [0], dtype=cls.dtype)

    def __instancecheck__(cls, thing: Any) -> bool:
        return isinstance(thing, Tensor) and thing.dtype is cls.dtype


for _name in ("Bool", "Int", "Long", "Float", "Double"):
    offer(f"{_name}Tensor", _Typed(f"{_name}Tensor", (), {"dtype": dtypes.NAMED[_name.lower()]}), as_method=False)
