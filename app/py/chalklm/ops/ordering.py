"""Ops that put numbers in order. Of equal numbers, the earlier comes first."""

from chalklm.graph import Node
from chalklm.ops.elementwise import where
from chalklm.ops.movement import along_last_axis, broadcast
from chalklm.ops.primitives import ShapeError
from chalklm.ops.rows import pick
from chalklm.ops.sources import arange
from chalklm.ops.tensor import Tensor, definition


def argmax(x: Tensor, axis: int = -1) -> Tensor:
    """Where the largest number lies."""
    length = x.shape[x.axis(axis)]
    from_end = (length - arange(length)).reshape(length, *[1] * (x.ndim - 1 - x.axis(axis)))
    return length - where(x == x.max(axis, keepdims=True), from_end, 1).max(axis)


def argsort(x: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """Where the smallest number lies, then the next, and so on."""
    keys = -x if descending else x
    return along_last_axis(lambda rows: Tensor(Node("argsort", [rows.node], rows.shape), "i32"), keys, axis)


@definition("argsort")
def _argsort_definition(x: Tensor) -> Tensor:
    """Each number's rank is the count of those that come before it."""
    places, own, other = arange(x.shape[-1]), x[..., None], x[..., None, :]
    ranks = ((other < own) | ((other == own) & (places < places[:, None]))).sum(-1)
    return where(ranks[..., None, :] == places[:, None], places, 0).max(-1)


def _taken(x: Tensor, ids: Tensor) -> Tensor:
    return pick(broadcast(x[..., None, :], (*ids.shape, x.shape[-1])), ids)


def sort(x: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """The numbers in order, the smallest first."""
    return along_last_axis(lambda rows: _taken(rows, argsort(rows, -1, descending)), x, axis)


def topk(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The k largest numbers of each row, the largest first, and where they lie."""
    if not 1 <= k <= x.shape[x.axis(-1)]:
        raise ShapeError(
            f"The rows of shape {x.shape} have {x.shape[-1]} numbers, so k must be from 1 to that, not {k}."
        )
    ids = argsort(x, descending=True)[..., :k]
    return _taken(x, ids), ids
