"""Element numbers as sums of bounded unknowns.

Views and texture addresses divide an element's number again and again. Knowing each unknown's range settles most
of those divisions here, so that a shader's inner loop is left with little but its reads.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Unknown(NamedTuple):
    """A GLSL int below `bound`, or, if `spread`, a number that differs among the four lanes of a vec4."""

    name: str
    bound: int
    spread: bool = False


# Every other spread unknown is 4 * name + LANE, in a row whose length is no multiple of 4. Its last lanes are waste.
LANE = Unknown("", 4, spread=True)


class ApartError(Exception):
    """The four lanes do not stay side by side, so each must be worked out alone."""


@dataclass(frozen=True)
class Index:
    terms: tuple[tuple[Unknown, int], ...] = ()
    constant: int = 0

    @staticmethod
    def of(terms: Iterable[tuple[Unknown, int]], constant: int = 0) -> Index:
        factors: dict[Unknown, int] = {}
        for unknown, factor in terms:
            if factor and unknown.bound > 1:
                factors[unknown] = factors.get(unknown, 0) + factor
        return Index(tuple(sorted(factors.items())), constant)

    def __add__(self, other: Index) -> Index:
        return Index.of(self.terms + other.terms, self.constant + other.constant)

    def __mul__(self, factor: int) -> Index:
        return Index.of([(unknown, own * factor) for unknown, own in self.terms], self.constant * factor)

    @property
    def highest(self) -> int:
        return self.constant + sum((unknown.bound - 1) * factor for unknown, factor in self.terms)

    @property
    def spread(self) -> Unknown | None:
        return next((unknown for unknown, _ in self.terms if unknown.spread), None)

    def split(self, divisor: int) -> tuple[Index, Index]:
        """The multiples of `divisor`, divided by it, and the rest."""
        whole = tuple((unknown, factor // divisor) for unknown, factor in self.terms if factor % divisor == 0)
        rest = tuple(term for term in self.terms if term[1] % divisor)
        return Index(whole, self.constant // divisor), Index(rest, self.constant % divisor)

    def replacing(self, old: Unknown, new: Index) -> Index:
        factors = dict(self.terms)
        factor = factors.pop(old, 0)
        return Index.of(factors.items(), self.constant) + new * factor

    def padded(self) -> Index:
        """With waste lanes counted, as they are in a texture."""
        if (ragged := self.spread) in (None, LANE):
            return self
        return self.replacing(ragged, columns(ragged.name, ragged.bound + -ragged.bound % 4))

    def text(self) -> str:
        if self.spread:
            raise ApartError
        terms = [unknown.name if factor == 1 else f"{unknown.name} * {factor}" for unknown, factor in self.terms]
        return " + ".join([*terms, str(self.constant)] if self.constant or not terms else terms)

    def lanes_text(self) -> str:
        """As an ivec4."""
        index = self.padded()
        return f"ivec4({index.replacing(LANE, Index()).text()}) + FOUR * {dict(index.terms).get(LANE, 0)}"


def below(name: str, count: int) -> Index:
    return Index.of([(Unknown(name, count), 1)])


def columns(texel: str, count: int) -> Index:
    """The four columns that a texel of a row holds."""
    if count % 4:
        return Index.of([(Unknown(texel, count, spread=True), 1)])
    return Index.of([(Unknown(texel, count // 4), 4), (LANE, 1)])


class Statements:
    """The lines of one GLSL function. An expression that comes up twice is worked out once."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names: dict[str, str] = {}

    def let(self, kind: str, expression: str) -> str:
        if expression not in self.names:
            self.names[expression] = f"t{len(self.lines)}"
            self.lines.append(f"{kind} {self.names[expression]} = {expression};")
        return self.names[expression]

    def bounded(self, expression: str, count: int) -> Index:
        return below(self.let("int", expression), count)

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
        number = self.let("int", rest.text())
        name = self.let("int", _quotient(number, divisor, rest.highest))
        remainder = self.bounded(f"{number} - {name} * {divisor}", divisor)
        return whole + below(name, rest.highest // divisor + 1), remainder

    def lane(self, index: Index, number: int) -> Index:
        """The element in one of the four lanes."""
        spread = index.spread or LANE
        if spread == LANE:
            return index.replacing(LANE, Index(constant=number))
        last = spread.bound - 1
        if spread.bound < 4:
            return index.replacing(spread, Index(constant=min(number, last)))
        return index.replacing(spread, self.bounded(f"min({spread.name} * 4 + {number}, {last})", spread.bound))


def _quotient(number: str, divisor: int, highest: int) -> str:
    """Division is slow, so it is a product and a shift wherever that is exact in 31 bits."""
    for shift in range(31):
        factor = -(-(1 << shift) // divisor)
        if (factor * divisor - (1 << shift)) * highest < 1 << shift and factor * highest < 1 << 31:
            return f"{number} >> {shift}" if factor == 1 else f"{number} * {factor} >> {shift}"
    return f"{number} / {divisor}"
