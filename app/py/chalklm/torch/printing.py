"""A tensor as text, character for character as PyTorch prints it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalklm.graph import Array
from chalklm.torch import dtypes
from chalklm.torch.engine.values import TRACED
from chalklm.torch.handle import Tensor, array_of, function, method

OPENING = "tensor("


@dataclass
class _Options:
    precision: int = 4
    threshold: float = 1000  # a tensor with more elements is shown by its edges
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {"default": _Options(), "short": _Options(2, edgeitems=2), "full": _Options(threshold=np.inf)}
_options = _Options()


@function
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    given = {"precision": precision, "threshold": threshold, "edgeitems": edgeitems, "linewidth": linewidth}
    vars(_options).update(vars(_PROFILES[profile]) if profile else {})
    vars(_options).update({name: value for name, value in given.items() if value is not None}, sci_mode=sci_mode)


def _style(shown: Array) -> tuple[Callable[[Any], str], int]:
    """How each number is written, and the width of a column."""
    if shown.dtype.kind != "f":
        return str, max(len(str(x)) for x in shown.ravel().tolist())
    usual = shown[np.isfinite(shown) & (shown != 0)].astype(np.float64)
    whole, scientific = bool((usual == np.ceil(usual)).all()), _options.sci_mode
    if scientific is None and usual.size:
        least, most = np.abs(usual).min(), np.abs(usual).max()
        scientific = most / least > 1000 or most > 1e8 or least < 1e-4

    def write(x: float) -> str:
        if scientific or not whole:
            return f"{x:.{_options.precision}{'e' if scientific else 'f'}}"
        return f"{x:.0f}" + "." * bool(np.isfinite(x))

    return write, max((len(write(x)) for x in usual.tolist()), default=1)


def _body(numbers: Array) -> str:
    edge, cut = _options.edgeitems, [False] * numbers.ndim
    for axis, length in enumerate(numbers.shape if numbers.size > _options.threshold else ()):
        if length > 2 * edge:
            numbers, cut[axis] = numbers.take([*range(edge), *range(length - edge, length)], axis), True
    write, width = _style(numbers)

    def nested(part: Array, depth: int) -> str:
        indent = len(OPENING) + depth
        if part.ndim > 1:
            rows = [nested(row, depth + 1) for row in part]
            rows[edge:edge] = ["..."] * cut[depth]
            return "[" + ("," + "\n" * (part.ndim - 1) + " " * (indent + 1)).join(rows) + "]"
        cells = [write(x).rjust(width) for x in part.tolist()]
        cells[edge:edge] = [" ..."] * cut[depth]
        across = max((_options.linewidth - indent) // (width + 2), 1)
        lines = [", ".join(cells[at : at + across]) for at in range(0, len(cells), across)]
        return "[" + (",\n" + " " * (indent + 1)).join(lines) + "]"

    return nested(numbers, 0) if numbers.ndim else write(numbers.item()).rjust(width)


@method
def __repr__(self: Tensor) -> str:
    notes, traced = [], self._cell.current().flags & TRACED
    text = OPENING + ("..." if traced else _body(array_of(self)) if self.numel() else "[]")
    if traced or (not self.numel() and self.ndim != 1):
        notes.append(f"size={tuple(self.shape)}")
    if self.dtype not in (dtypes.USUAL if self.numel() else [dtypes.float32]):
        notes.append(f"dtype={self.dtype}")
    if self.requires_grad:
        notes.append("requires_grad=True" if self.is_leaf else f"grad_fn=<{self.grad_fn.name()}>")
    used = len(text) - text.rfind("\n") + 1
    for note in notes:
        fits = used + len(note) + 2 <= _options.linewidth
        text += ", " + note if fits else ",\n" + " " * len(OPENING) + note
        used = len(note) + (used + 2 if fits else len(OPENING))
    return text + ")"


@method
def __format__(self: Tensor, specification: str) -> str:
    return object.__format__(self, specification) if self.ndim else format(self.item(), specification)
