"""Lets a PyTorch module run inside a function that `chalklm.ops` is tracing, as a model file's does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from chalklm import ops
from chalklm.ops import primitives
from chalklm.ops.dtypes import DType
from chalklm.torch import dtypes
from chalklm.torch.cells import Cell
from chalklm.torch.engine.attention import fuse_attention
from chalklm.torch.engine.drafts import Draft, Listing, Number, expand
from chalklm.torch.engine.running import NOW, numbers_of
from chalklm.torch.engine.values import DEFERRED, LOWER, PENDING, TRACED, UPPER, Value, spec_of
from chalklm.torch.handle import Tensor, wrap

_OURS: dict[DType, dtypes.dtype] = {
    "bool": dtypes.boolean,
    "i32": dtypes.int64,
    "f16": dtypes.float16,
    "f32": dtypes.float32,
}
_THEIRS: dict[int, DType] = {dtypes.BOOLEAN: "bool", dtypes.INTEGRAL: "i32", dtypes.FLOATING: "f32"}


def _traced(x: ops.Tensor, kind: dtypes.dtype, facts: int = 0) -> Value:
    value = Value(spec_of(x.shape, kind), TRACED | DEFERRED | facts)
    value.place = ops.Tensor(x.node)
    return value


def from_ops(x: ops.Tensor, dtype: dtypes.dtype | None = None) -> Tensor:
    return wrap(_traced(x, dtype or _OURS[x.dtype]))


def to_ops(x: Tensor) -> ops.Tensor:
    """Puts the calls that made it into the trace. Each goes in once, however many tensors are asked for."""
    value = x._cell.current()
    if value.flags & (TRACED | PENDING) == TRACED | PENDING:
        listing = Listing([value])
        fuse_attention(draft := Draft(listing))

        def given(term: Any) -> ops.Tensor:
            return (
                ops.Tensor(primitives.fill((), term.value)) if type(term) is Number else _of(listing.leaves[term.leaf])
            )

        NOW.holders = [each for each in NOW.holders if each() is not None]  # a trace ends with no run to clear them
        made = expand(draft.terms, given)
        for each, term in draft.made.items():
            if term in made and each.flags & (TRACED | PENDING) == TRACED | PENDING:
                each.flags, each.place, each.inputs = each.flags & ~PENDING, made[term], ()
    return ops.Tensor(_of(value).node, _THEIRS[value.spec.dtype.family])


def _of(leaf: Value) -> ops.Tensor:
    if leaf.flags & TRACED:
        return leaf.place  # type: ignore[no-any-return]
    return ops.Tensor(primitives.constant(numbers_of(leaf)))


@contextmanager
def standing_in(stand_ins: Mapping[Tensor, ops.Tensor]) -> Iterator[None]:
    """For the block, each parameter or buffer is the traced tensor. A mask is taken to stay as it was made."""
    own = [(x, x._cell) for x in stand_ins]
    try:
        for x, traced in stand_ins.items():
            whole = x._cell.root().value
            facts = whole.flags & (LOWER | UPPER) if x.numel() == whole.spec.size and x.is_contiguous() else 0
            facts *= x.shape[-2:] == whole.spec.shape[-2:]
            x._cell = Cell(_traced(traced, x.dtype, facts))
        yield
    finally:
        for x, cell in own:
            x._cell = cell
