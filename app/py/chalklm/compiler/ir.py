"""The IR of a kernel's fused ops: values, and the index arithmetic that says which elements they are.

An element's number is a sum of whole values whose ranges are known. Views and texture addresses divide that number
again and again. The ranges settle most of those divisions here, so an inner loop is left with little but its reads.

Whole values:                                   Numbers, one ("float") or four ("vector"):
    variable(name)                                  constant(number)
    argument(owner, number)  differs by layer       count(index)             the index itself
    quotient(index, divisor)                        random(stream, index)    after stream(key, draw)
    remainder(index, divisor)                       load(node, *address)     the address is the back end's own
    at_most(index, limit)                           spread(x), join(a, b, c, d), lane(x, index)
    past(index, start)       index - start          rotate(x, turns, sign)   RoPE, on two pairs
    id(x)                    a number as an id      choose(index, ends, arms)  only one arm is worked out
                                                    add(a, b), exp(x) and the other pointwise ops
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["whole", "lanes", "stream", "bits", "float", "vector"]


@dataclass(eq=False, slots=True)
class Value:
    """Whole values are below `bound`. So are "lanes": four whole numbers, one for each lane of a vector."""

    op: str
    kind: Kind
    operands: tuple[Any, ...]
    bound: int
    serial: int


# The other lanes are ragged(vector): 4 * vector + LANE, in a row whose length is no multiple of 4. The last are waste.
LANE = Value("lane number", "lanes", (), 4, -1)


class ApartError(Exception):
    """The four lanes do not stay side by side, so each must be worked out alone."""


@dataclass(frozen=True, slots=True)
class Index:
    """The sum of each value times its factor, and a constant."""

    terms: tuple[tuple[Value, int], ...] = ()
    constant: int = 0

    @staticmethod
    def of(terms: Iterable[tuple[Value, int]], constant: int = 0) -> Index:
        factors: dict[Value, int] = {}
        for value, factor in terms:
            if factor and value.bound > 1:
                factors[value] = factors.get(value, 0) + factor
        return Index(tuple(sorted(factors.items(), key=lambda term: term[0].serial)), constant)

    def __add__(self, other: Index) -> Index:
        return Index.of(self.terms + other.terms, self.constant + other.constant)

    def __mul__(self, factor: int) -> Index:
        terms = tuple((value, own * factor) for value, own in self.terms if factor)
        return Index(terms, self.constant * factor)

    @property
    def highest(self) -> int:
        return self.constant + sum((value.bound - 1) * factor for value, factor in self.terms)

    @property
    def lanes(self) -> Value | None:
        """What makes this four numbers, if it is."""
        return next((value for value, _ in self.terms if value.kind == "lanes"), None)

    def single(self) -> Index:
        """Itself, where one number is needed."""
        if self.lanes:
            raise ApartError
        return self

    def split(self, divisor: int) -> tuple[Index, Index]:
        """The multiples of `divisor`, divided by it, and the rest."""
        whole = tuple((value, factor // divisor) for value, factor in self.terms if factor % divisor == 0)
        rest = tuple(term for term in self.terms if term[1] % divisor)
        return Index(whole, self.constant // divisor), Index(rest, self.constant % divisor)

    def replacing(self, old: Value, new: Index) -> Index:
        factors = dict(self.terms)
        factor = factors.pop(old, 0)
        return Index.of(factors.items(), self.constant) + new * factor

    def padded(self) -> Index:
        """With waste lanes counted, as they are in memory."""
        if (ragged := self.lanes) is None or ragged is LANE:
            return self
        return self.replacing(ragged, ragged.operands[0] * 4 + FOUR)

    def first_and_step(self) -> tuple[Index, int]:
        """The number in the first lane, and how much greater each next one is."""
        index = self.padded()
        return index.replacing(LANE, Index()), dict(index.terms).get(LANE, 0)


FOUR = Index(((LANE, 1),))  # 0, 1, 2, 3


class Code:
    """Makes the values of one function. What is asked for twice is made once."""

    def __init__(self) -> None:
        self._made: dict[tuple[Any, ...], Value] = {}

    def make(self, op: str, kind: Kind, *operands: Any, bound: int = 0) -> Value:
        key = op, kind, operands, bound
        if (value := self._made.get(key)) is None:
            value = self._made[key] = Value(*key, len(self._made))
        return value

    def below(self, bound: int, op: str, *operands: Any) -> Index:
        return Index(((self.make(op, "whole", *operands, bound=bound), 1),)) if bound > 1 else Index()

    def variable(self, name: Any, bound: int) -> Index:
        return self.below(bound, "variable", name)

    def columns(self, vector: Index, count: int) -> Index:
        """The four columns that one vector holds, in a row of `count`."""
        if count % 4 == 0:
            return vector * 4 + FOUR
        return Index.of([(self.make("ragged", "lanes", vector, bound=count), 1)])

    def divide(self, index: Index, divisor: int) -> tuple[Index, Index]:
        """Quotient and remainder."""
        whole, rest = index.split(divisor)
        if rest.highest < divisor:
            return whole, rest
        for common in sorted({math.gcd(divisor, factor) for _, factor in rest.terms} - {1}, reverse=True):
            high, low = rest.split(common)
            if low.highest < common:
                quotient, remainder = self.divide(high, divisor // common)
                return whole + quotient, remainder * common + low
        quotient = self.below(rest.highest // divisor + 1, "quotient", rest.single(), divisor)
        return whole + quotient, self.below(divisor, "remainder", rest, divisor)

    def in_lane(self, index: Index, number: int) -> Index:
        """The element in one of the four lanes. A waste lane repeats the last of its row."""
        lanes = index.lanes or LANE
        if lanes is LANE or lanes.bound < 4:
            return index.replacing(lanes, Index(constant=min(number, lanes.bound - 1)))
        column = lanes.operands[0] * 4 + Index(constant=number)
        return index.replacing(lanes, self.below(lanes.bound, "at_most", column, lanes.bound - 1))

    def vector(self, x: Value) -> Value:
        return x if x.kind == "vector" else self.make("spread", "vector", x)

    def pick_lanes(self, x: Value, lanes: Index) -> Value:
        """All four as they are, or one of them."""
        if x.kind == "float" or lanes == FOUR:
            return x
        return self.make("lane", "float", x, lanes.single())
