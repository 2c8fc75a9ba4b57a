"""Lets one plan serve a sequence at many lengths, as it grows token by token.

When the same calls come again with some axes longer by one, those axes are padded to a round length. The true numbers
then lie at the start of each, and whatever would mix the padding in is masked. If any call cannot be, none is padded.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from chalklm import ops
from chalklm.ops.movement import narrow
from chalklm.torch.engine.drafts import Draft, Number, Term
from chalklm.torch.engine.steps import op
from chalklm.torch.engine.values import first, spec_of

MOST_REMEMBERED = 64
Axes = tuple[int, ...]


class _CannotPadError(Exception):
    pass


@dataclass
class _Sighting:
    shapes: list[tuple[int, ...]]
    options: list[tuple[Any, ...]]
    growing: list[Axes] | None


_seen: dict[Any, _Sighting] = {}  # by the calls and their wiring, with no shapes


def fitted(x: ops.Tensor, shape: tuple[int, ...]) -> ops.Tensor:
    """Cut, or padded with zeros, at the end of each axis."""
    for axis, length in enumerate(shape):
        x = narrow(x, axis, 0, length) if length <= x.shape[axis] else ops.pad(x, axis, 0, length)
    return x


def _places(x: ops.Tensor, axis: int) -> ops.Tensor:
    return ops.arange(x.shape[axis]).reshape(-1, *[1] * (x.ndim - 1 - axis))


@op(first)
def _masked_padding(x: ops.Tensor, length: ops.Tensor, axis: int, fill: float) -> ops.Tensor:
    return ops.where(_places(x, axis) < length, x, fill)


@op(first)
def _appended(x: ops.Tensor, new: ops.Tensor, length: ops.Tensor, axis: int) -> ops.Tensor:
    """`new` has one element along the axis, which goes after the true ones of x."""
    longer = ops.pad(x, axis, 0, x.shape[axis] + 1)
    return ops.where(_places(longer, axis) < length, longer, new)


def pad_if_growing(draft: Draft, least: int, factor: int) -> Draft | None:
    """Changes the draft. The round lengths are `least` times a power of `factor`. After None, it is of no use."""
    terms = draft.terms
    now = _Sighting([term.spec.shape for term in terms], [term.options for term in terms], None)
    skeleton = tuple([term.name for term in terms]), tuple(map(len, now.shapes)), draft.wiring()
    before = _seen.pop(skeleton, now)
    if len(_seen) > MOST_REMEMBERED:
        del _seen[next(iter(_seen))]
    pairs = list(zip(now.shapes, before.shapes, strict=True))
    differences = {pair: [a - b for a, b in zip(*pair, strict=True)] for pair in set(pairs)}
    changes = {change for each in differences.values() for change in each} - {0}
    axes = {pair: tuple(axis for axis, change in enumerate(each) if change) for pair, each in differences.items()}
    growing = [axes[pair] for pair in pairs]
    if len(changes) != 1 or (changes != {1} and growing != before.growing):
        _seen[skeleton] = now if changes else before
        return draft
    now.growing, _seen[skeleton] = growing, now
    longest = max(pair[0][axis] for pair, each in axes.items() for axis in each)
    while least < longest:
        least *= factor
    try:
        return _Padding(draft, dict(zip(terms, growing, strict=True)), changes.pop()).apply(before, least - longest)
    except (_CannotPadError, RuntimeError):
        return None


class _Padding:
    def __init__(self, draft: Draft, growing: dict[Term, Axes], change: int) -> None:
        self.draft, self.growing, self.change = draft, growing, change
        self.true = {term: term.spec.shape for term in draft.terms}
        self.terms: list[Term] = []

    def apply(self, before: _Sighting, extra: int) -> Draft:
        self.extra = min([extra, *(room for term in self.draft.terms for room in self._room(term))])
        for term, options in zip(self.draft.terms, before.options, strict=True):
            if term.name in ("gradient", "part"):
                raise _CannotPadError
            if self.growing[term] or any(self.growing.get(x) for x in term.inputs):
                shape = tuple(n + self.extra * (axis in self.growing[term]) for axis, n in enumerate(term.spec.shape))
                if term.step is None:
                    term.spec = spec_of(shape, term.spec.dtype)
                elif self._pad(term, self._grown(term.options, options)).spec.shape != shape:
                    raise _CannotPadError
            self.terms.append(term)
        self.draft.terms, self.draft.padded = self.terms, True
        return self.draft

    def _room(self, term: Term) -> list[int]:
        """How much further a growing slice can go into a table that does not grow."""
        if term.name != "sliced" or not self.growing[term]:
            return []
        x, *starts = term.inputs
        cuts, kept = term.options[0], [axis for axis in term.options[1] if axis is not None]
        axes = {term.options[1][axis] for axis in self.growing[term]} & set(kept) - set(self.growing[x])
        found = [(cut, start) for cut, start in zip(cuts, starts, strict=True) if cut[0] in axes]
        if any(step != 1 for (_, _, step), _ in found):
            raise _CannotPadError
        return [x.spec.shape[axis] - int(self.draft.assume(start)) - length for (axis, length, _), start in found]

    def _grown(self, now: Any, before: Any) -> Any:
        if now == before:
            return now
        if isinstance(now, tuple) and len(now) == len(before):
            return tuple(map(self._grown, now, before))
        if isinstance(now, int) and now - before == self.change:
            return now + self.extra
        raise _CannotPadError

    def _masked(self, x: Term, axis: int, fill: float) -> Term:
        length = Number(self.true[x][axis], varies=True)
        self.terms.append(masked := Term(x.spec).become(_masked_padding, [x, length], axis, fill))
        return masked

    def _pad(self, term: Term, options: tuple[Any, ...]) -> Term:
        assert term.step is not None
        name, inputs, mixes = term.name, list(term.inputs), term.step.op.mixes
        x = next(each for each in inputs if type(each) is Term)
        axes, last = self.growing[x], len(self.true[x]) - 1
        if name == "softmax" and options[0] in axes:
            inputs[0] = self._masked(x, options[0], -math.inf)
        elif name == "matmul" and last in axes:
            inputs = [self._masked(x, last, 0.0), self._masked(inputs[1], max(len(self.true[inputs[1]]) - 2, 0), 0.0)]
        elif name == "causal_attention" and last - 1 in axes and last not in axes:
            inputs[2] = self._masked(inputs[2], last - 1, 0.0)  # a weight of 0 would not hide a NaN
        elif name == "cat" and options[0] in self.growing[term]:
            if len(inputs) != 2 or options[0] not in axes or self.true[inputs[1]][options[0]] != 1:
                raise _CannotPadError
            return term.become(_appended, [*inputs, Number(self.true[x][options[0]], varies=True)], options[0])
        elif name == "reshape":
            if self._positions(x) != self._positions(term):
                raise _CannotPadError
        elif name == "sliced":
            for (axis, _, _), start in zip(options[0], inputs[1:], strict=True):
                start.varies |= axis in axes
        elif mixes is None or not set(axes).isdisjoint(mixes(last + 1, *options)):
            raise _CannotPadError
        return term.become(term.step.op, inputs, *options)

    def _positions(self, term: Term) -> list[tuple[int, int]]:
        return [(math.prod(self.true[term][:axis]), self.true[term][axis]) for axis in self.growing[term]]
