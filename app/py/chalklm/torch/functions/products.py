"""Products of matrices."""

from __future__ import annotations

import collections
import math
import re
import string
from typing import Any

from chalklm import ops
from chalklm.torch.engine.steps import op
from chalklm.torch.engine.values import alike
from chalklm.torch.functions.shaping import unsqueeze
from chalklm.torch.handle import Tensor, apply, function, offer, public
from chalklm.torch.views import reshaped

MOST_DIFFERENCES = 2**20


@op(alike, mixes=lambda axes: [axes - 1])
def _matmul(a: ops.Tensor, b: ops.Tensor) -> ops.Tensor:
    if not a.ndim or not b.ndim:
        raise RuntimeError("both arguments to matmul need to be at least 1D")
    if a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        sizes = " and ".join("x".join(map(str, x.shape)) for x in (a, b))
        raise RuntimeError(f"mat1 and mat2 shapes cannot be multiplied ({sizes})")
    if b.ndim == 1:
        return (a * b).sum(-1)
    return (a[None] @ b)[..., 0, :] if a.ndim == 1 else a @ b


@public
def matmul(input: Tensor, other: Tensor) -> Tensor:
    return apply(_matmul, (input, other))


def _of_axes(name: str, left: int, right: int) -> None:
    def product(input: Tensor, other: Tensor) -> Tensor:
        if (input.ndim, other.ndim) != (left, right):
            raise RuntimeError(f"{name} expects {left}D and {right}D tensors, but got {input.ndim}D and {other.ndim}D")
        return matmul(input, other)

    offer(name, product)


for _product in [("dot", 1, 1), ("mv", 2, 1), ("mm", 2, 2), ("bmm", 3, 3)]:
    _of_axes(*_product)
offer("__matmul__", matmul)
offer("__rmatmul__", lambda self, other: matmul(other, self))
offer("outer", lambda input, vec2: unsqueeze(input, 1) * vec2)


def _plus_product(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    if not input.dtype.is_floating_point:
        alpha, beta = int(alpha), int(beta)
    product = matmul(mat1, mat2) * alpha
    return product + input * beta if beta else product


offer("addmm baddbmm", _plus_product)


Labelled = tuple[ops.Tensor, str]  # a letter for each axis


def _arranged(x: Labelled, labels: str) -> ops.Tensor:
    """Summed over the axes that are not named, with the rest in this order."""
    tensor, own = x
    kept = [label for label in own if label in labels]
    tensor = tensor.sum([axis for axis, label in enumerate(own) if label not in labels])
    return tensor if kept == list(labels) else ops.permute(tensor, [*map(kept.index, labels)])


def _without_repeats(tensor: ops.Tensor, labels: str) -> Labelled:
    """A letter that comes twice means the diagonal."""
    for later in reversed(range(len(labels))):
        if (earlier := labels.index(labels[later])) < later:
            a, b = (ops.arange(tensor.shape[n]).reshape(-1, *[1] * (tensor.ndim - 1 - n)) for n in (earlier, later))
            tensor, labels = ops.where(a == b, tensor, 0.0).sum(later), labels[:later] + labels[later + 1 :]
    return tensor, labels


def _contracted(a: Labelled, b: Labelled, needed: str, sizes: dict[str, int]) -> Labelled:
    both = [label for label in a[1] if label in b[1]]
    batch, inner = ("".join(label for label in both if (label in needed) == kept) for kept in (True, False))
    rows, columns = ("".join(label for label in x[1] if label in needed and label not in both) for x in (a, b))

    def matrices(x: Labelled, *groups: str) -> ops.Tensor:
        tensor = ops.broadcast(_arranged(x, labels := "".join(groups)), [sizes[label] for label in labels])
        return tensor.reshape(*(math.prod(sizes[label] for label in group) for group in groups))

    product, labels = matrices(a, batch, rows, inner) @ matrices(b, batch, inner, columns), batch + rows + columns
    return reshaped(product, [sizes[label] for label in labels]), labels


@op(alike)
def _einsum(*given: Any) -> ops.Tensor:
    *tensors, equation = given
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(tensors) or not re.fullmatch(r"([a-zA-Z,]|\.\.\.)*", left + right):
        raise RuntimeError(f"einsum(): {equation!r} is not an equation for {len(tensors)} operands")
    spare = [x.ndim - len(term) + 3 if "..." in term else 0 for x, term in zip(tensors, terms, strict=True)]
    dots = "0123456789"[: max(spare)]
    terms = [term.replace("...", dots[len(dots) - count :]) for term, count in zip(terms, spare, strict=True)]
    counts = collections.Counter(left.replace(".", "").replace(",", ""))
    right = right.replace("...", dots) if arrow else dots + "".join(sorted(x for x in counts if counts[x] == 1))
    if any(len(term) != x.ndim for x, term in zip(tensors, terms, strict=True)) or set(right) - set("".join(terms)):
        raise RuntimeError(f"einsum(): the subscripts of {equation!r} do not match the operands' dimensions")
    pairs = [pair for x, term in zip(tensors, terms, strict=True) for pair in zip(term, x.shape, strict=True)]
    sizes = dict(sorted(pairs))
    result, *rest = map(_without_repeats, tensors, terms)
    for n, other in enumerate(rest, 2):
        result = _contracted(result, other, right + "".join(terms[n:]), sizes)
    return _arranged(result, right)


@function
def einsum(equation: str, *operands: Any) -> Tensor:
    return apply(_einsum, operands[0] if isinstance(operands[0], list | tuple) else operands, equation)


@function
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    left, right = (range(-dims, 0), range(dims)) if isinstance(dims, int) else dims
    ours, theirs = list(string.ascii_lowercase[: a.ndim]), list(string.ascii_uppercase[: b.ndim])
    for axis, other in zip(left, right, strict=True):
        theirs[other] = ours[axis]
    kept = [label for label in ours + theirs if (label in ours) != (label in theirs)]
    return einsum("{},{}->{}".format(*map("".join, (ours, theirs, kept))), a, b)


@function
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str | None = None) -> Any:
    """(..., n, size) and (..., m, size) give (..., n, m). A product is less exact than differences, and far smaller."""
    if p == 2 and x1.numel() * x2.shape[-2] > MOST_DIFFERENCES and compute_mode != "donot_use_mm_for_euclid_dist":
        squares = (x1 * x1).sum(-1, True) + (x2 * x2).sum(-1, True).mT - 2 * x1 @ x2.mT
        return squares.clamp_min(1e-30).sqrt()
    return (unsqueeze(x1, -2) - unsqueeze(x2, -3)).norm(p, -1)
