"""Finds causal attention that a program has written out by hand, and puts the fused op in its place.

The pattern is dropout(softmax(masked_fill(q @ k.T * scale, mask, -inf))) @ v. The scale may follow the mask.
"""

import functools
import math
from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np

from chalklm import ops
from chalklm.graph import Graph, Node
from chalklm.torch.dtypes import float32
from chalklm.torch.engine.drafts import Draft, Number, Term
from chalklm.torch.engine.host import Interpreter
from chalklm.torch.engine.steps import OPS, building
from chalklm.torch.engine.values import LOWER, UPPER

DEEPEST_MASK = 6  # calls between a triangle of ones and the mask


def fuse_attention(draft: Draft) -> None:
    readers = Counter([*(x for term in draft.terms for x in term.inputs), *draft.results])
    differentiated = any(term.name == "gradient" for term in draft.terms)
    for term in draft.terms:
        if term.name == "matmul" and term.spec.dtype is float32 and term.inputs[0].name in ("softmax", "dropout"):
            _fuse(term, draft, readers, differentiated)
    draft.prune()


def _fuse(result: Term, draft: Draft, readers: Counter[Any], differentiated: bool) -> None:
    x: Any = result.inputs[0]
    v = result.inputs[1]
    inner, rate, key, scale, mask = [x], 0.0, [], 1.0, None
    if x.name == "dropout":
        (rate, spread), (x, *key) = x.options, x.inputs
        if spread != x.spec.shape:
            return
    if x.name != "softmax" or x.options != (len(x.spec.shape) - 1,):
        return
    inner.append(x)
    x = x.inputs[0]
    while x.name != "matmul":
        inner.append(x)
        numbers = [each for each in x.inputs if type(each) is Number]
        terms = [each for each in x.inputs if type(each) is Term]
        if len(numbers) != 1:
            return
        if x.name == "where" and mask is None and x.inputs[1] is numbers[0] and draft.assume(numbers[0]) == -math.inf:
            mask = terms[0]
        elif (x.name == "mul" or (x.name == "div" and x.inputs[1] is numbers[0])) and draft.assume(numbers[0]) > 0:
            scale *= numbers[0].value if x.name == "mul" else 1 / numbers[0].value
        else:
            return
        x = terms[-1]
    q, flipped = x.inputs
    inner.append(x)
    axes = len(q.spec.shape)
    if mask is None or flipped.name != "permute" or flipped.options != ((*range(axes - 2), axes - 1, axes - 2),):
        return
    k = flipped.inputs[0]
    if not q.spec is k.spec is v.spec is result.spec or any(readers[each] > 1 for each in inner):
        return
    if differentiated and (readers[flipped] > 1 or any(each.step.blocks for each in [*inner, flipped])):
        return
    if (recipe := _recipe(mask, draft, DEEPEST_MASK)) and _is_causal(recipe, q.spec.shape[-2]):
        result.become(OPS["causal_attention"], [q, k, v, *key], rate, round(scale * q.spec.shape[-1] ** 0.5, 9))


def join_heads(draft: Draft, with_dropout: bool) -> None:
    """Heads that are only laid side by side become one call. Its dropout falls otherwise than theirs would."""
    readers = Counter([*(x for term in draft.terms for x in term.inputs), *draft.results])
    differentiated = any(term.name == "gradient" for term in draft.terms)
    for term in draft.terms:
        heads = term.inputs
        if term.name != "cat" or term.options != (2,) or len(term.spec.shape) != 3 or len(heads) < 2:
            continue
        alike = all(x.name == "causal_attention" and x.step is heads[0].step and readers[x] == 1 for x in heads)
        if alike and (with_dropout or not heads[0].options[0]) and not (differentiated and heads[0].step.blocks):
            parts = [head.inputs[n] for n in range(3) for head in heads]
            term.become(OPS["heads_attention"], [*parts, *heads[0].inputs[3:]], len(heads), *heads[0].options)
    draft.prune()


def _recipe(term: Any, draft: Draft, depth: int) -> Hashable:
    """How a mask is made, if it is from nothing but triangles and Python numbers."""
    if type(term) is Number:
        return "number", draft.assume(term)
    if term.step is None:
        return ("triangle", term.flags & LOWER, term.spec.shape) if term.flags & (LOWER | UPPER) else None
    parts = [_recipe(x, draft, depth - 1) for x in term.inputs] if depth and term.name != "dropout" else [None]
    return (term.step, *parts) if all(parts) else None


@functools.lru_cache(4096)
def _is_causal(recipe: Any, time: int) -> bool:
    feeds: dict[str, Any] = {}

    def make(part: Any) -> Any:
        kind, *rest = part
        if not isinstance(kind, str):
            return kind.build([make(each) for each in rest])
        numbers = rest[0] if kind == "number" else (np.tri(rest[1][-1], dtype=bool) == bool(rest[0])).reshape(rest[1])
        feeds[name := str(len(feeds))] = numbers
        return ops.Tensor(Node("input", (), np.shape(numbers), name=name))

    with building():
        mask = Interpreter(Graph({"mask": make(recipe).node}), wide=False).run(feeds)["mask"]
    return mask.shape[-2:] == (time, time) and bool(((mask != 0) != np.tri(time, dtype=bool)).all())
