"""To another dtype, to and from NumPy and Python, and over a tensor's own numbers."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from chalklm import ops
from chalklm.graph import Array
from chalklm.torch import dtypes
from chalklm.torch.dtypes import dtype
from chalklm.torch.engine.running import NOW, record
from chalklm.torch.engine.steps import nothing, op
from chalklm.torch.engine.values import ALIAS, DEFERRED, OWN, RESIDENT, TRACKED, Value, chosen, holding
from chalklm.torch.errors import NotCoveredError
from chalklm.torch.functions.formulas import truncated
from chalklm.torch.handle import (
    Tensor,
    Watch,
    array_of,
    data_of,
    function,
    is_leaf,
    method,
    offer,
    operand,
    public,
    wrap,
)


def _on_host(x: Any, shape: tuple[int, ...], old: int, kind: dtype) -> Array:
    result = np.empty(shape, kind.numpy)
    np.copyto(result, np.asarray(x), "unsafe")
    return result


@op(chosen, host=_on_host, mixes=nothing, saves=False)
def _converted(x: ops.Tensor, shape: tuple[int, ...], family: int, kind: dtype) -> ops.Tensor:
    """`family` is that of x."""
    if kind.family < family:
        x = truncated(x) if kind.family == dtypes.INTEGRAL else x != 0.0
    return ops.broadcast(x, shape)


def converted(x: Any, shape: tuple[int, ...], kind: dtype) -> Value:
    """A new value, from a value or a Python number."""
    kind.numpy  # noqa: B018 (refuses bfloat16)
    family = x.spec.dtype.family if type(x) is Value else dtypes.FLOATING
    return record(_converted, [x], (shape, family, kind))


def cast(x: Tensor, kind: dtype | None) -> Tensor:
    if kind is None or kind is x._cell.value.spec.dtype:
        return x
    value = x._cell.current()
    return wrap(converted(value, value.spec.shape, dtypes.as_dtype(kind)))


@public
def clone(input: Tensor, *, memory_format: Any = None) -> Tensor:
    value = input._cell.current()
    return wrap(converted(value, value.spec.shape, value.spec.dtype))


def dtype_among(given: tuple[Any, ...], dtype: dtype | None) -> dtype | None:
    """Of the arguments of `to`."""
    for each in given:
        if isinstance(each, Tensor):
            dtype = each.dtype
        elif isinstance(each, dtypes.dtype | type):
            dtype = dtypes.as_dtype(each)
        elif isinstance(each, str):
            dtypes.device(each)
    return dtype


@method
def to(
    self: Tensor,
    *given: Any,
    device: Any = None,
    dtype: dtype | None = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: Any = None,
) -> Tensor:
    result = cast(self, dtype_among((*given, device), dtype))
    return clone(self) if copy and result is self else result


@method
def _type(self: Tensor, dtype: dtype | None = None) -> Any:
    names = {"float32": "Float", "float64": "Double", "float16": "Half", "int64": "Long", "int32": "Int"}
    return (
        cast(self, getattr(dtype, "dtype", dtype))
        if dtype
        else f"torch.{names.get(self.dtype.name, self.dtype.name.title())}Tensor"
    )


def _casting(kind: dtype) -> Callable[..., Tensor]:
    return lambda self, memory_format=None: cast(self, kind)


for _name in ("bool", "short", "int", "long", "half", "bfloat16", "float", "double"):
    offer(_name, _casting(dtypes.NAMED[_name]), as_function=False)
offer("byte", _casting(dtypes.uint8), as_function=False)
offer("type_as", lambda self, other: cast(self, other.dtype), as_function=False)
offer("cpu cuda pin_memory share_memory_", lambda self, device=None, non_blocking=False: self, as_function=False)
offer("is_floating_point", lambda input: input.dtype.is_floating_point)
offer("element_size", lambda self: self.dtype.itemsize, as_function=False)
offer("detach", Tensor.detach, as_method=False)
offer("is_tensor", lambda obj: isinstance(obj, Tensor), as_method=False)


def assign(x: Tensor, new: Value) -> Tensor:
    """What every op in place ends with."""
    cell, old = x._cell, x._cell.value.spec
    if new.spec is not old:
        if new.spec.shape != old.shape:
            raise RuntimeError(f"output with shape {list(old.shape)} doesn't match the shape {list(new.spec.shape)}")
        if new.spec.dtype.family > old.dtype.family:
            raise RuntimeError(f"result type {new.spec.dtype} can't be cast to the desired output type {old.dtype}")
        new = converted(new, old.shape, old.dtype)
    if cell.value.flags & DEFERRED and cell.current().flags & TRACKED:
        if not NOW.grad:
            cell = data_of(cell)
        elif _views_a_leaf(cell):
            raise RuntimeError(
                "a leaf Variable that requires grad is being used in an in-place operation. "
                "Change it under torch.no_grad()."
            )
    if x._watch is not None and x._watch.keeps and new.flags & TRACKED and cell.value.watch is x._watch:
        x._watch.keeps, x._watch = False, Watch(keeps=True)  # retain_grad follows the tensor, and its hooks stay behind
        new.watch = x._watch
    cell.write(new)
    return x


def _views_a_leaf(cell: Any) -> bool:
    return is_leaf(cell) or (cell.source and cell.source.value.flags & TRACKED and _views_a_leaf(cell.source))


def in_place(compute: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda self, *given, **named: assign(self, compute(self, *given, **named)._cell.value)


@method
def copy_(self: Tensor, src: Any, non_blocking: bool = False) -> Tensor:
    spec = self._cell.value.spec
    return assign(self, converted(operand(src), spec.shape, spec.dtype))


offer("fill_", lambda self, value: copy_(self, value))
offer("zero_", lambda self: copy_(self, 0))


@method
def item(self: Tensor) -> Any:
    if (size := self._cell.value.spec.size) != 1:
        raise RuntimeError(f"a Tensor with {size} elements cannot be converted to Scalar")
    return self._cell.numbers().item()


@method
def tolist(self: Tensor) -> Any:
    return array_of(self).tolist()


@method
def numpy(self: Tensor, *, force: bool = False) -> Array:
    """The array shares the tensor's memory. That of a weight, which lives on the device, is a copy for reading."""
    if self.requires_grad and not force and NOW.grad:
        raise RuntimeError("Can't call numpy() on Tensor that requires grad. Use tensor.detach().numpy() instead.")
    if not self._cell.root().value.flags & (RESIDENT | TRACKED):
        return self._cell.writable(shared=True)
    array = array_of(self).copy()
    array.flags.writeable = False
    return array


@function
def from_numpy(array: Array) -> Tensor:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected np.ndarray (got {type(array).__name__})")
    return wrap(holding(np.asarray(array), OWN | ALIAS))


@method
def __array__(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Array:
    return np.array(numpy(self), dtype, copy=copy or None)


@method
def __array_wrap__(self: Tensor, array: Array, context: Any = None, return_scalar: bool = False) -> Tensor:
    """So `np.exp(tensor)` is a tensor."""
    return from_numpy(array.astype(np.uint8) if array.dtype == bool else array)


@method
def __bool__(self: Tensor) -> bool:
    if (size := self._cell.value.spec.size) != 1:
        raise RuntimeError(
            f"Boolean value of Tensor with {'more than one value' if size else 'no values'} is ambiguous"
        )
    return bool(item(self))


@method
def __index__(self: Tensor) -> int:
    if (spec := self._cell.value.spec).dtype.is_floating_point or spec.size != 1:
        raise TypeError("only integer tensors of a single element can be converted to an index")
    return int(self._cell.numbers().item())


Tensor.__int__ = lambda self: int(item(self))  # type: ignore[attr-defined]
Tensor.__float__ = lambda self: float(item(self))  # type: ignore[attr-defined]


@method
def __deepcopy__(self: Tensor, memo: dict[int, Any]) -> Tensor:
    if not self.is_leaf:
        raise RuntimeError("Only Tensors created explicitly by the user (graph leaves) support deepcopy.")
    twin = object.__new__(type(self))
    twin._cell = wrap(holding(array_of(self).copy()))._cell
    if self._cell.root().value.flags & RESIDENT:
        twin._cell.reside()
    twin.requires_grad_(self.requires_grad)
    if self.grad is not None and type(self) is Tensor:
        twin.grad = copy.deepcopy(self.grad, memo)
    vars(twin).update(copy.deepcopy({k: v for k, v in vars(self).items() if k not in ("_cell", "_watch")}, memo))
    return twin


@method
def __reduce_ex__(self: Tensor, protocol: int) -> Any:
    raise NotCoveredError("Pickling a tensor", "Use torch.save.")
