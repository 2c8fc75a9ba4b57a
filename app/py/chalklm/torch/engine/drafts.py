"""The pending calls as a list: quickly as a key, and, the first time, as a draft to rewrite and expand."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from chalklm import ops
from chalklm.graph import Node
from chalklm.torch.engine.steps import Op, Step, step_for
from chalklm.torch.engine.values import HUGE, LOST, LOWER, PENDING, REPLAY, UPPER, Spec, Value, Varying

SERIAL = operator.attrgetter("serial")
MERGED_ROWS = 32  # with fewer, joining the weights of linear layers costs more than it saves


class Listing:
    """Two listings with one key differ only in their leaves' numbers and in their Python numbers."""

    def __init__(self, results: Sequence[Value]) -> None:
        order, seen = list(results), set(results)
        for value in order:
            for x in value.inputs:
                if type(x) is Value and x.flags & (PENDING | REPLAY) and x not in seen:
                    seen.add(x)
                    order.append(x)
        order.sort(key=SERIAL)
        at = {value: n for n, value in enumerate(order)}
        key: list[Any] = []
        leaves: list[Value] = []
        numbers: list[float] = []
        for value in order:
            key.append(value.step)
            for x in value.inputs:
                if type(x) is not Value:
                    numbers.append(x)
                    continue
                if (n := at.get(x)) is None:
                    n = at[x] = ~len(leaves)
                    leaves.append(x)
                    key.append(x.flags & (LOWER | UPPER | HUGE | LOST))
                key.append(n)
        key += [at[value] for value in results]
        self.results, self.order, self.leaves, self.numbers, self.key = results, order, leaves, numbers, tuple(key)


@dataclass(eq=False)
class Number:
    """A Python number: one of a listing's, or one that a rewrite has brought in."""

    value: float
    index: int | None = None
    varies: bool = False


@dataclass(eq=False, slots=True)
class Term:
    """A value in a draft. One with no step is the listing's leaf of that number."""

    spec: Spec
    step: Step | None = None
    inputs: list[Any] = field(default_factory=list)  # terms and Numbers
    leaf: int = -1
    flags: int = 0

    @property
    def name(self) -> str:
        return self.step.op.name if self.step else "given"

    @property
    def options(self) -> tuple[Any, ...]:
        return self.step.options if self.step else ()

    def become(self, op: Op, inputs: list[Any], *options: Any) -> Term:
        kinds = [x.spec if isinstance(x, Term) else type(x.value) for x in inputs]
        self.step = step_for((op, options, bool(self.step and self.step.blocks), *kinds))
        self.spec, self.inputs = self.step.spec, inputs
        return self


class Draft:
    def __init__(self, listing: Listing) -> None:
        self.made = {leaf: Term(leaf.spec, leaf=n, flags=leaf.flags) for n, leaf in enumerate(listing.leaves)}
        numbers = (Number(x, n, type(x) is Varying) for n, x in enumerate(listing.numbers))
        for value in listing.order:
            inputs = [self.made[x] if type(x) is Value else next(numbers) for x in value.inputs]
            self.made[value] = Term(value.spec, value.step, inputs)
        self.terms = list(self.made.values())
        self.results = [self.made[value] for value in listing.results]
        self.padded = False
        self.assumed: dict[int, float] = {}  # the listing's numbers that a rewrite has relied on

    def assume(self, number: Number) -> float:
        if number.index is not None:
            self.assumed[number.index] = number.value
        return number.value

    def prune(self) -> None:
        needed = set(self.results)
        for term in reversed(self.terms):
            if term in needed:
                needed.update(term.inputs)
        self.terms = [term for term in self.terms if term in needed]

    @property
    def numbers(self) -> list[Number]:
        return [x for term in self.terms for x in term.inputs if type(x) is Number]

    def wiring(self) -> tuple[int, ...]:
        at = {term: n for n, term in enumerate(self.terms)}
        return *[at.get(x, -1) for term in self.terms for x in term.inputs], *[at[term] for term in self.results]


def expand(terms: Iterable[Term], given: Callable[[Any], ops.Tensor]) -> dict[Term, Any]:
    """Each term as an `ops.Tensor`. `given` makes those of the leaves and Numbers."""
    terms = list(terms)
    gradients = [term for term in terms if term.name == "gradient"]
    sources = {x for term in gradients for x in term.inputs}
    siblings = _sibling_layers(terms)
    made: dict[Term, Any] = {}
    merged: dict[Term, ops.Tensor] = {}

    def make(term: Any) -> Any:
        if type(term) is Number:
            return given(term)
        if term not in made:
            if term in siblings and term not in merged:
                merged.update(_as_one_layer(siblings[term], make))
            if term.step is None:
                result: Any = given(term)
            else:
                result = merged[term] if term in merged else term.step.build([make(x) for x in term.inputs])
            if gradients and term.step and term.step.blocks:
                result = list(map(ops.detach, result)) if term.step.several else ops.detach(result)
            if term in sources:  # a gradient is asked for by node, so no other term may have this one
                result = ops.Tensor(Node("reshape", [result.node], result.shape))
            made[term] = result
        return made[term]

    for term in terms:
        make(term)
    return made


def _sibling_layers(terms: list[Term]) -> dict[Term, list[Term]]:
    """Linear layers that read one input, such as the queries, keys and values of a list of heads."""
    groups: dict[Any, list[Term]] = {}
    for term in terms:
        if term.name == "linear" and term.spec.dtype.itemsize == 4:
            x, *weights = term.inputs
            plain = all(each.step is None or (each.name == "leaf" and not each.inputs[0].step) for each in weights)
            if plain and len(weights[0].spec.shape) == 2 and x.spec.size >= MERGED_ROWS * x.spec.shape[-1] > 0:
                groups.setdefault((x, len(weights)), []).append(term)
    return {term: group for group in groups.values() if len(group) > 1 for term in group}


def _as_one_layer(layers: list[Term], make: Callable[[Term], ops.Tensor]) -> dict[Term, ops.Tensor]:
    x, *weights = zip(*(layer.inputs for layer in layers), strict=True)
    assert layers[0].step is not None
    whole = layers[0].step.op.build(make(x[0]), *(ops.concat(list(map(make, each))) for each in weights))
    parts, start = {}, 0
    for layer in layers:
        parts[layer] = whole[..., start : (start := start + layer.spec.shape[-1])]
    return parts
