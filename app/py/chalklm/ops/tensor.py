"""The tensor that models are written with. It holds no numbers: using it records a graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

from chalklm.errors import ChalkError
from chalklm.graph import DEFINITIONS, Node, Shape

Axes = int | Sequence[int] | None


class ShapeError(ChalkError):
    """Tensors whose shapes do not suit an op."""


class Tensor:
    __array_ufunc__ = None  # NumPy leaves `array * tensor` to us

    def __init__(self, node: Node) -> None:
        self.node = node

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

    def reshape(self, *shape: int) -> Tensor:
        return movement.reshape(self, shape)

    def transpose(self, first: int, second: int) -> Tensor:
        order = list(range(self.ndim))
        first, second = self.axis(first), self.axis(second)
        order[first], order[second] = second, first
        return movement.permute(self, order)

    def sum(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return reductions.reduce("sum", self, axis, keepdims)

    def max(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return reductions.reduce("max", self, axis, keepdims)

    def mean(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        total = self.sum(axis, keepdims)
        return total * (total.size / self.size)

    def axis(self, axis: int) -> int:
        """`axis` counted from the front."""
        if not -self.ndim <= axis < self.ndim:
            raise ShapeError(f"A tensor of shape {self.shape} has {self.ndim} axes, so there is no axis {axis}.")
        return axis % self.ndim

    def __getitem__(self, key: Any) -> Tensor:
        return movement.index(self, key)

    def __matmul__(self, other: Tensor) -> Tensor:
        return products.matmul(self, other)

    def __add__(self, other: Operand) -> Tensor:
        return elementwise.apply("add", self, other)

    def __radd__(self, other: Operand) -> Tensor:
        return elementwise.apply("add", other, self)

    def __sub__(self, other: Operand) -> Tensor:
        return elementwise.apply("sub", self, other)

    def __rsub__(self, other: Operand) -> Tensor:
        return elementwise.apply("sub", other, self)

    def __mul__(self, other: Operand) -> Tensor:
        return elementwise.apply("mul", self, other)

    def __rmul__(self, other: Operand) -> Tensor:
        return elementwise.apply("mul", other, self)

    def __truediv__(self, other: Operand) -> Tensor:
        return elementwise.apply("div", self, other)

    def __rtruediv__(self, other: Operand) -> Tensor:
        return elementwise.apply("div", other, self)

    def __neg__(self) -> Tensor:
        return self * -1.0

    def __pow__(self, exponent: Operand) -> Tensor:
        return elementwise.power(self, exponent)

    def __rpow__(self, base: float) -> Tensor:
        return elementwise.power(base, self)

    # Comparisons give 1 for true and 0 for false.
    def __lt__(self, other: Operand) -> Tensor:
        return elementwise.apply("less", self, other)

    def __gt__(self, other: Operand) -> Tensor:
        return elementwise.apply("less", other, self)

    def __le__(self, other: Operand) -> Tensor:
        return 1.0 - (self > other)

    def __ge__(self, other: Operand) -> Tensor:
        return 1.0 - (self < other)

    def __eq__(self, other: Operand) -> Tensor:  # type: ignore[override]
        return elementwise.apply("equal", self, other)

    def __ne__(self, other: Operand) -> Tensor:  # type: ignore[override]
        return 1.0 - (self == other)

    __hash__ = object.__hash__

    def __bool__(self) -> NoReturn:
        raise ChalkError(
            "A tensor has no value while the model is being traced, so Python cannot branch on it. "
            "Use where(condition, a, b) instead."
        )

    __float__ = __int__ = __bool__

    def __repr__(self) -> str:
        return f"Tensor(shape={self.shape})"


Operand = Tensor | float

# A gradient rule takes (gradient of the result, result, *inputs, **attributes) and gives one gradient an input.
Gradients = Sequence[Tensor | None]
GRADIENTS: dict[str, Callable[..., Gradients]] = {}
_Rule = TypeVar("_Rule", bound=Callable[..., Any])


def record(op: str, inputs: Sequence[Tensor], shape: Sequence[int], **attrs: Any) -> Tensor:
    return Tensor(Node(op, [tensor.node for tensor in inputs], shape, **attrs))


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


# These modules need Tensor, and its methods need them.
from chalklm.ops import elementwise, movement, products, reductions  # noqa: E402
