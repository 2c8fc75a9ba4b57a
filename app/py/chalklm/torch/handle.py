"""The tensor that programs hold. Its ops are written in functions/, which adds them here as methods."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from chalklm.graph import Array
from chalklm.torch import dtypes
from chalklm.torch.cells import Cell, View
from chalklm.torch.engine.running import MOST_PENDING, NOW, cut_before, record
from chalklm.torch.engine.steps import Op
from chalklm.torch.engine.values import TRACKED, Value, Varying, holding
from chalklm.torch.errors import NoSuchNameError
from chalklm.torch.views import DETACH, Leaf

Operator = Callable[["Tensor", Any], "Tensor"]
NUMBERS = (float, int, bool, Varying)


class Watch:
    """What is to be done with a gradient when backward() reaches it."""

    def __init__(self, keeps: bool, call: Any = None) -> None:
        self.keeps = keeps  # whether it is added to `grad`
        self.grad: Tensor | None = None
        self.hooks: dict[object, Callable[[Tensor], Tensor | None]] = {}
        self.call = call  # of the autograd.Function that made the value


class Tensor:
    __array_priority__ = 1000  # NumPy leaves `array * tensor` to us
    _cell: Cell
    _watch: Watch | None = None
    device, is_cuda, is_sparse, layout = dtypes.CPU, False, False, "torch.strided"

    __add__: ClassVar[Operator]
    __radd__: ClassVar[Operator]
    __sub__: ClassVar[Operator]
    __rsub__: ClassVar[Operator]
    __mul__: ClassVar[Operator]
    __rmul__: ClassVar[Operator]
    __truediv__: ClassVar[Operator]
    __rtruediv__: ClassVar[Operator]
    __matmul__: ClassVar[Operator]
    __pow__: ClassVar[Operator]
    __lt__: ClassVar[Operator]
    __gt__: ClassVar[Operator]
    __getitem__: ClassVar[Operator]
    __setitem__: ClassVar[Callable[[Tensor, Any, Any], None]]
    __neg__: ClassVar[Callable[[Tensor], Tensor]]
    __invert__: ClassVar[Callable[[Tensor], Tensor]]

    def __init__(self, *data: Any) -> None:
        """torch.Tensor(numbers) or torch.Tensor(*sizes), in float32."""
        sized = all(isinstance(x, int) for x in data) or isinstance(data[0], dtypes.Size)
        shape = data[0] if data and isinstance(data[0], dtypes.Size) else data or (0,)
        self._cell = Cell(holding(np.zeros(shape, np.float32) if sized else np.array(data[0], np.float32, order="C")))

    def __getattr__(self, name: str) -> Any:
        raise NoSuchNameError(f"Tensor.{name}")

    @property
    def shape(self) -> dtypes.Size:
        return self._cell.value.spec.sizes

    @property
    def dtype(self) -> dtypes.dtype:
        return self._cell.value.spec.dtype

    @property
    def ndim(self) -> int:
        return len(self._cell.value.spec.shape)

    @property
    def requires_grad(self) -> bool:
        return bool(self._cell.current().flags & TRACKED)

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        self.requires_grad_(wanted)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        if requires_grad and not self.dtype.is_floating_point:
            raise RuntimeError("only Tensors of floating point dtype can require gradients")
        if requires_grad and not self.requires_grad:
            self._watch = self._watch or Watch(keeps=True)
            self._cell.reside()
            self._cell = self._cell.viewed(Leaf(self._watch))
        elif self.requires_grad and not requires_grad:
            if not self.is_leaf:
                raise RuntimeError("you can only change requires_grad flags of leaf variables. Use .detach().")
            self._cell = data_of(self._cell)
        return self

    @property
    def is_leaf(self) -> bool:
        return is_leaf(self._cell) or not self.requires_grad

    @property
    def grad(self) -> Tensor | None:
        return None if self._watch is None else self._watch.grad

    @grad.setter
    def grad(self, gradient: Tensor | None) -> None:
        if gradient is not None and (gradient.shape, gradient.dtype) != (self.shape, self.dtype):
            raise RuntimeError(f"A gradient must have its tensor's shape and dtype: {self.shape}, {self.dtype}.")
        self._watch = self._watch or Watch(keeps=True)
        self._watch.grad = gradient

    def detach(self) -> Tensor:
        return on_cell(data_of(self._cell))

    @property
    def data(self) -> Tensor:
        return self.detach()

    @data.setter
    def data(self, new: Tensor) -> None:
        cell = new._cell
        while cell.source is not None and cell.view is DETACH and not cell.source.current().flags & TRACKED:
            cell = cell.source  # or `p.data += x` would lengthen the chain at every step
        if cell is self._cell:
            return
        if self.is_leaf:
            required, self._cell = self.requires_grad, data_of(cell) if cell.current().flags & TRACKED else cell
            self.requires_grad_(required)
        else:
            self.detach().copy_(new)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of a 0-d tensor")
        return self._cell.value.spec.shape[0]

    __hash__ = object.__hash__


def is_leaf(cell: Cell) -> bool:
    return cell.source is not None and type(cell.view) is Leaf


def data_of(cell: Cell) -> Cell:
    return (cell.source if cell.source is not None and type(cell.view) is Leaf else cell).viewed(DETACH)


_new = object.__new__


def on_cell(cell: Cell) -> Tensor:
    tensor = _new(Tensor)
    tensor._cell = cell
    return tensor


def wrap(value: Value) -> Tensor:
    tensor = _new(Tensor)
    tensor._cell = Cell(value)
    return tensor


def from_array(array: Any) -> Tensor:
    """The tensor takes the array over."""
    return wrap(holding(np.asarray(array, order="C")))


def array_of(x: Any) -> Array:
    """It waits for the numbers, which must not be written to."""
    return x._cell.numbers() if isinstance(x, Tensor) else np.asarray(x)


def operand(x: Any) -> Any:
    """A value or a Python number."""
    if isinstance(x, Tensor):
        return x._cell.current()
    if type(x) in NUMBERS:
        return x
    if isinstance(x, np.number | np.bool_):
        return x.item()
    if isinstance(x, np.ndarray):
        return holding(x.copy())
    raise TypeError(f"A tensor or a number is needed here, not {type(x).__name__}.")


def apply(op: Op, operands: Sequence[Any], *options: Any) -> Tensor:
    if NOW.calls > MOST_PENDING:
        cut_before((op, options, *[x._cell.value.spec for x in operands if isinstance(x, Tensor)]))
    inputs: list[Any] = []
    for x in operands:
        if isinstance(x, Tensor):
            cell = x._cell
            inputs.append(cell.value if cell.source is None else cell.current())
        else:
            inputs.append(x if type(x) is float else operand(x))
    tensor = _new(Tensor)
    tensor._cell = Cell(record(op, inputs, options))
    return tensor


def viewed(x: Tensor, view: View) -> Tensor:
    cell = x._cell
    if not NOW.grad and cell.current().flags & TRACKED:
        cell = data_of(cell)
    tensor = _new(Tensor)
    tensor._cell = cell.viewed(view)
    return tensor


def axis_of(dim: int, axes: int) -> int:
    """Counted from the front. A tensor with no axes may be treated as having one."""
    if not -(axes or 1) <= dim < (axes or 1):
        limit = axes or 1
        raise IndexError(f"Dimension out of range (expected to be in range of [{-limit}, {limit - 1}], but got {dim})")
    return dim % (axes or 1)


def sizes_of(given: Sequence[Any]) -> tuple[int, ...]:
    """Sizes are given one by one, or as one list."""
    if len(given) == 1 and isinstance(given[0], tuple | list):
        given = given[0]
    return tuple([n if type(n) is int else n.__index__() for n in given])


FUNCTIONS: dict[str, Any] = {}  # what `torch` itself offers, by name
Function = TypeVar("Function", bound=Callable[..., Any])


def offer(names: str, thing: Any, *, as_function: bool = True, as_method: bool = True) -> None:
    for name in names.split():
        if as_method:
            setattr(Tensor, name, thing)
        if as_function and not name.endswith("_"):
            FUNCTIONS[name] = thing


def _offering(as_function: bool, as_method: bool) -> Callable[[Function], Function]:
    def register(thing: Function) -> Function:
        """A leading underscore keeps a name such as `_sum` from hiding Python's own."""
        name = thing.__name__ if thing.__name__.endswith("__") else thing.__name__.removeprefix("_")
        thing.__name__ = thing.__qualname__ = name
        offer(name, thing, as_function=as_function, as_method=as_method)
        return thing

    return register


public, function, method = _offering(True, True), _offering(True, False), _offering(False, True)
