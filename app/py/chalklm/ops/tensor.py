"""The tensor that models are written with. It is lazy: using it builds a graph, which runs when numbers are wanted."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from chalklm.backends.base import CannotWaitError
from chalklm.errors import ChalkError
from chalklm.graph import DEFINITIONS, Array, Node, Shape
from chalklm.graph.graph import ancestry
from chalklm.ops import primitives
from chalklm.ops.context import context
from chalklm.ops.dtypes import LARGEST_WHOLE, DType, checked, dtype_of, result_dtype, to_numpy
from chalklm.ops.lazy import PENDING, NoNumbersError, numbers_of
from chalklm.ops.primitives import Axes, ShapeError


class Tensor:
    __array_ufunc__ = None  # NumPy leaves `array * tensor` to us

    def __init__(self, node: Node, dtype: DType = "f32") -> None:
        self.node, self.dtype = node, dtype
        if node.inputs and context().recording is None:
            PENDING[id(self)] = self

    @property
    def shape(self) -> Shape:
        return self.node.shape

    @property
    def ndim(self) -> int:
        return len(self.node.shape)

    @property
    def size(self) -> int:
        return self.node.size

    @property
    def T(self) -> Tensor:
        """The last two axes swapped."""
        return self.transpose(-2, -1)

    def moved(self, node: Node) -> Tensor:
        """A tensor of this one's numbers, which `node` has laid out anew."""
        return Tensor(node, self.dtype)

    def reshape(self, *shape: int) -> Tensor:
        """One size may be -1, for whatever is left."""
        return self.moved(primitives.reshape(self.node, shape))

    def transpose(self, first: int, second: int) -> Tensor:
        order = list(range(self.ndim))
        first, second = self.axis(first), self.axis(second)
        order[first], order[second] = second, first
        return self.moved(primitives.permute(self.node, order))

    def sum(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return typed(primitives.reduce("sum", self.node, axis, keepdims), result_dtype("sum", [self.dtype]))

    def max(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return self.moved(primitives.reduce("max", self.node, axis, keepdims))

    def mean(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        total = primitives.reduce("sum", self.node, axis, keepdims)
        return typed(primitives.pointwise("mul", total, total.size / self.size), result_dtype("mean", [self.dtype]))

    def astype(self, dtype: DType) -> Tensor:
        """To i32 it rounds towards zero; to bool, whatever is not 0 is true."""
        if checked(dtype) == "bool":
            return self != 0
        if dtype == "i32" and self.dtype in ("f16", "f32"):
            return Tensor(apply("where", self < 0, -apply("floor", -self), apply("floor", self)).node, dtype)
        return typed(self.node, dtype)

    def axis(self, axis: int) -> int:
        return primitives.axis_of(self.node, axis)

    def __getitem__(self, key: Any) -> Tensor:
        if isinstance(key, Tensor | np.ndarray):
            return self.moved(primitives.gather(self.node, as_tensor(key).node))
        return self.moved(primitives.index(self.node, key))

    def __matmul__(self, other: Tensor | Array) -> Tensor:
        other = as_tensor(other)
        return typed(primitives.matmul(self.node, other.node), result_dtype("matmul", [self.dtype, other.dtype]))

    def __rmatmul__(self, other: Array) -> Tensor:
        return as_tensor(other) @ self

    def __add__(self, other: Operand) -> Tensor:
        return apply("add", self, other)

    def __radd__(self, other: Operand) -> Tensor:
        return apply("add", other, self)

    def __sub__(self, other: Operand) -> Tensor:
        return apply("sub", self, other)

    def __rsub__(self, other: Operand) -> Tensor:
        return apply("sub", other, self)

    def __mul__(self, other: Operand) -> Tensor:
        return apply("mul", self, other)

    def __rmul__(self, other: Operand) -> Tensor:
        return apply("mul", other, self)

    def __truediv__(self, other: Operand) -> Tensor:
        return apply("div", self, other)

    def __rtruediv__(self, other: Operand) -> Tensor:
        return apply("div", other, self)

    def __neg__(self) -> Tensor:
        return self * -1

    def __pow__(self, exponent: Operand) -> Tensor:
        """Whole exponents take any base; other exponents need a positive one."""
        if isinstance(exponent, Tensor) or exponent != int(exponent):
            return apply("exp", exponent * apply("log", self))
        if exponent <= 0:
            return 1.0 / self**-exponent if exponent else self.moved(primitives.fill(self.shape, 1.0))
        if exponent == 1:
            return self
        even = (self * self) ** (exponent // 2)
        return even * self if exponent % 2 else even

    def __rpow__(self, base: float) -> Tensor:
        return apply("exp", self * math.log(base))

    # Comparisons give bools, which count as 1 and 0 in arithmetic.
    def __lt__(self, other: Operand) -> Tensor:
        return apply("less", self, other)

    def __gt__(self, other: Operand) -> Tensor:
        return apply("less", other, self)

    def __le__(self, other: Operand) -> Tensor:
        return ~(self > other)

    def __ge__(self, other: Operand) -> Tensor:
        return ~(self < other)

    def __eq__(self, other: Operand) -> Tensor:  # type: ignore[override]
        return apply("equal", self, other)

    def __ne__(self, other: Operand) -> Tensor:  # type: ignore[override]
        return ~(self == other)

    def __invert__(self) -> Tensor:
        return Tensor((1 - _logical(self)).node, "bool")

    def __and__(self, other: Tensor) -> Tensor:
        return _logical(self) * _logical(other)

    def __or__(self, other: Tensor) -> Tensor:
        return apply("maximum", _logical(self), _logical(other))

    __hash__ = object.__hash__

    def numpy(self) -> Array:
        """Refused in a function that is traced, unless every replay would get the same numbers."""
        if context().recording and any(node.op in ("input", "variable") for node in ancestry([self.node])):
            raise NoNumbersError
        return to_numpy(numbers_of(self.node), self.dtype)

    def item(self) -> Any:
        """The one number that it holds."""
        numbers = self.numpy()
        if numbers.size != 1:
            raise ShapeError(f"Shape {self.shape} is not one number. Take its .sum() or .mean(), or use .numpy().")
        return numbers.item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __format__(self, specification: str) -> str:
        return format(numbers_of(self.node).item(), specification) if specification else repr(self)

    def __repr__(self) -> str:
        try:
            numbers = to_numpy(numbers_of(self.node), self.dtype)
        except (NoNumbersError, CannotWaitError):
            return f"Tensor(shape={self.shape}, dtype={self.dtype})"
        shown = np.array2string(numbers, precision=4, separator=", ", prefix="Tensor(", threshold=100)
        return f"Tensor({shown}, shape={self.shape}, dtype={self.dtype})"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


Operand = Tensor | float


def _logical(x: Tensor) -> Tensor:
    if not isinstance(x, Tensor) or x.dtype != "bool":
        raise ChalkError("&, | and ~ take bools, such as (x > 0). Put each comparison in brackets.")
    return x


def typed(node: Node, dtype: DType) -> Tensor:
    """The result of arithmetic."""
    return Tensor(Node("half", [node], node.shape) if dtype == "f16" else node, dtype)


def as_tensor(values: Tensor | ArrayLike) -> Tensor:
    if isinstance(values, Tensor):
        return values
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ChalkError(f"A tensor or numbers are needed here, not {values!r:.40}.")
    dtype = dtype_of(array)
    inexact = dtype == "i32" and np.abs(array).max(initial=0) > LARGEST_WHOLE
    return Tensor(primitives.constant(array), "f32" if inexact else dtype)


def apply(op: str, *operands: Operand) -> Tensor:
    """An op that treats each element alone."""
    values = [x if isinstance(x, Tensor | int | float | np.number) else as_tensor(x) for x in operands]
    node = primitives.pointwise(op, *(x.node if isinstance(x, Tensor) else x for x in values))
    counted = values[1:] if op == "where" else values
    dtypes = [x.dtype for x in counted if isinstance(x, Tensor)]
    return typed(node, result_dtype(op, dtypes, [x for x in counted if not isinstance(x, Tensor)]))


def record(op: str, inputs: Sequence[Tensor], shape: Sequence[int], **attrs: Any) -> Tensor:
    """Any other op. Its first input decides its dtype."""
    node = Node(op, [tensor.node for tensor in inputs], shape, **attrs)
    return typed(node, result_dtype(op, [inputs[0].dtype]))


# A gradient rule takes (gradient of the result, result, *inputs, **attributes) and gives one gradient an input.
Gradients = Sequence[Tensor | None]
GRADIENTS: dict[str, Callable[..., Gradients]] = {}
_Rule = TypeVar("_Rule", bound=Callable[..., Any])


def gradient(op: str) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        GRADIENTS[op] = rule
        return rule

    return register


def definition(op: str) -> Callable[[_Rule], _Rule]:
    """Register what a fused op means, as a function of (*inputs, **attributes)."""

    def register(rule: _Rule) -> _Rule:
        DEFINITIONS[op] = lambda node: rule(*map(Tensor, node.inputs), **node.attrs).node
        return rule

    return register
