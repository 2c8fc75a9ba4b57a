"""Writes WebAssembly's binary format from Python expressions.

There are two types: `Int`, and `Vector`, which is four floats or their bits. An expression knows the innermost block
that it depends on, and whatever part of it a loop does not change is worked out before that loop.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

HERE = 1000  # the depth of what may not be moved: it reads memory or a variable that changes
MOST_PAGES = 2**15  # of 64 KiB, so that every address is a positive i32


@functools.lru_cache(4096)
def unsigned(number: int) -> bytes:
    """LEB128."""
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + unsigned(number >> 7)


@functools.lru_cache(4096)
def signed(number: int) -> bytes:
    return bytes([number & 127]) if -64 <= number < 64 else bytes([number & 127 | 128]) + signed(number >> 7)


_SIMD = {
    "load": 0,
    "load_shorts": 4,
    "load_splat": 9,
    "store": 11,
    "const": 12,
    "shuffle": 13,
    "swizzle": 14,
    "splat": 17,
}
_SIMD |= {"extract": 27, "store_lane": 90, "and": 78, "and_not": 79, "or": 80, "xor": 81, "select": 82}
_SIMD |= {"eq": 65, "ne": 66, "lt": 67, "le": 69, "floor": 104, "abs": 224, "sqrt": 227, "madd": 261}
_SIMD |= {"add": 228, "sub": 229, "mul": 230, "div": 231, "min": 234, "max": 235}  # the two that keep a first NaN
_SIMD |= {"int_lt": 57, "shl": 171, "shr_s": 172, "shr_u": 173, "int_add": 174, "int_sub": 177, "int_mul": 181}
_SIMD |= {"to_int": 249, "to_float": 250, "bytes_to_shorts": 135, "shorts_to_ints": 167}
SIMD = {name: b"\xfd" + unsigned(number) for name, number in _SIMD.items()}


class Expression:
    __slots__ = ("code", "depth", "function", "local")
    TYPE: bytes

    def __init__(self, function: Function, code: bytes, depth: int, local: bytes = b"") -> None:
        self.function, self.code, self.depth, self.local = function, code, depth, local


_E = TypeVar("_E", bound=Expression)


class Int(Expression):
    """Unsigned. An added constant is kept apart, since a load or a store adds it for nothing."""

    __slots__ = ("base", "offset")
    TYPE = b"\x7f"

    def __init__(self, function: Function, code: bytes, depth: int, local: bytes = b"") -> None:
        self.function, self.code, self.depth, self.local = function, code, depth, local
        self.base: Int | None = None
        self.offset = 0

    def _with(self, opcode: bytes, other: Whole) -> Int:
        return self.function.combine(Int, opcode, self, self.function.whole(other))

    def __add__(self, other: Whole) -> Int:
        base, offset = self.base or self, self.offset
        if isinstance(other, Int):
            base, other = base._with(b"\x6a", other.base or other), other.offset
        if not offset + other:
            return base
        total = Int(self.function, base.code + b"\x41" + signed(offset + other) + b"\x6a", base.depth)
        total.base, total.offset = base, offset + other
        return total

    __radd__ = __add__

    def __sub__(self, other: Whole) -> Int:
        return self._with(b"\x6b", other)

    def __rsub__(self, other: int) -> Int:
        return self.function.whole(other) - self

    def __mul__(self, factor: int) -> Int:
        if self.base:
            return self.base * factor + self.offset * factor
        return self if factor == 1 else self._with(b"\x6c", factor)

    def __floordiv__(self, divisor: int) -> Int:
        return self if divisor == 1 else self._with(b"\x6e", divisor)

    def __mod__(self, divisor: int) -> Int:
        return self._with(b"\x70", divisor)

    def __lt__(self, other: Whole) -> Int:
        return self._with(b"\x49", other)

    def at_most(self, other: Whole) -> Int:
        a, b = self.function.let(self), self.function.let(self.function.whole(other))
        return self.function.let(self.function.combine(Int, b"\x1b", a, b, a < b))

    def spread(self) -> Vector:
        """Its bits in every lane."""
        return self.function.combine(Vector, SIMD["splat"], self)


Whole = Int | int


class Vector(Expression):
    """A comparison gives a mask: all ones in each lane where it holds."""

    __slots__ = ()
    TYPE = b"\x7b"

    def op(self, name: str, *others: Number | Int) -> Vector:
        function = self.function
        operands = [x if isinstance(x, Expression) else function.constant(x) for x in others]
        return function.combine(Vector, SIMD[name], self, *operands)

    def __add__(self, other: Number) -> Vector:
        return self.op("add", other)

    def __sub__(self, other: Number) -> Vector:
        return self.op("sub", other)

    def __mul__(self, other: Number) -> Vector:
        return self.op("mul", other)

    def __truediv__(self, other: Number) -> Vector:
        return self.op("div", other)

    def __rtruediv__(self, other: float) -> Vector:
        return self.function.constant(other) / self

    def __lt__(self, other: Number) -> Vector:
        return self.op("lt", other)

    def __and__(self, other: Number) -> Vector:
        return self.op("and", other)

    def times_plus(self, factor: Number, term: Number) -> Vector:
        """One instruction with relaxed SIMD, which may then round only once."""
        return self.op("madd", factor, term) if self.function.relaxed else self * factor + term

    def choose(self, if_set: Number, otherwise: Number) -> Vector:
        """For a mask."""
        return self.function.number(if_set).op("select", otherwise, self)

    def shift(self, name: str, bits: int) -> Vector:
        return self.op(name, self.function.whole(bits))

    def shuffle(self, lanes: Sequence[int], other: Vector | None = None) -> Vector:
        """Lanes 4 to 7 are the other's."""
        first = self if other else self.function.let(self)
        pattern = bytes(4 * lane + byte for lane in lanes for byte in range(4))
        return self.function.combine(Vector, SIMD["shuffle"] + pattern, first, other or first)

    def first_bits(self) -> Int:
        return self.function.combine(Int, SIMD["extract"] + b"\0", self)

    def kept(self) -> Vector:
        """Worked out now, for a value that is used more than once."""
        return self.function.let(self)


Number = Vector | float


class Function:
    """Its parameters are `Int`s, and it returns nothing."""

    def __init__(self, parameters: int, relaxed: bool) -> None:
        self.relaxed = relaxed
        self.parameters = [Int(self, b"\x20" + unsigned(n), 0, unsigned(n)) for n in range(parameters)]
        self._types: list[bytes] = []  # of the other locals
        self._blocks = [bytearray()]  # those that are open, outermost first
        self.remembered: list[dict[object, Expression]] = [{}]  # what each of them has worked out

    def whole(self, number: Whole) -> Int:
        return number if isinstance(number, Int) else Int(self, b"\x41" + signed(number), -1)

    def number(self, number: Number) -> Vector:
        return number if isinstance(number, Vector) else self.constant(number)

    def constant(self, *numbers: float, form: str = "f") -> Vector:
        """One number or four. With the `form` "I", they are bits."""
        packed = struct.pack(f"<4{form}", *numbers * (4 // len(numbers)))
        return self.let(Vector(self, SIMD["const"] + packed, 0))

    def combine(self, kind: type[_E], opcode: bytes, *operands: Expression) -> _E:
        depth, code = max([x.depth for x in operands]), b""
        for x in operands:
            code += self.let(x).code if 0 <= x.depth < depth and not x.local else x.code
        return kind(self, code + opcode, depth)

    def let(self, x: _E) -> _E:
        """Works it out once, as early as it can be."""
        if x.depth < 0 or (x.local and x.depth < HERE):
            return x
        if x.depth == HERE:
            return self._assign(x, len(self._blocks) - 1)
        found = self.remembered[x.depth]
        if x.code not in found:
            found[x.code] = self._assign(x, x.depth)
        return found[x.code]  # type: ignore[return-value]

    def variable(self, start: _E) -> _E:
        made = self._assign(start, len(self._blocks) - 1)
        made.depth = HERE
        return made

    def _assign(self, x: _E, depth: int) -> _E:
        local = unsigned(len(self.parameters) + len(self._types))
        self._types.append(x.TYPE)
        self._blocks[depth] += x.code + b"\x21" + local
        return type(x)(self, b"\x20" + local, depth, local)

    def set(self, variable: _E, x: _E) -> None:
        self._blocks[-1] += x.code + b"\x21" + variable.local

    def _access(self, address: Int) -> tuple[Int, bytes]:
        return self.let(address.base or address), b"\2" + unsigned(address.offset)

    def load(self, address: Int, name: str = "load", fixed: bool = False) -> Vector:
        """`fixed` promises that no store which matters comes between the address being known and here."""
        base, immediate = self._access(address)
        return Vector(self, base.code + SIMD[name] + immediate, max(base.depth, 0) if fixed else HERE)

    def load_int(self, address: Int) -> Int:
        """From memory that the function never writes."""
        base, immediate = self._access(address)
        return self.let(Int(self, base.code + b"\x28" + immediate, base.depth))

    def store(self, address: Int, x: Vector, lanes: int = 4) -> None:
        base, immediate = self._access(address)
        if lanes == 4:
            self._blocks[-1] += base.code + x.code + SIMD["store"] + immediate
        for lane in range(lanes % 4):
            base, immediate = self._access(address + 4 * lane)
            x = self.let(x)
            self._blocks[-1] += base.code + x.code + SIMD["store_lane"] + immediate + bytes([lane])

    def call(self, function: int, *arguments: Whole) -> None:
        self._blocks[-1] += b"".join(self.whole(x).code for x in arguments) + b"\x10" + unsigned(function)

    @contextmanager
    def _block(self, opening: bytes, closing: bytes) -> Iterator[None]:
        """It joins the block around it only when it closes, so that until then work can be put before it."""
        self._blocks.append(bytearray(opening))
        self.remembered.append({})
        yield
        self.remembered.pop()
        inner = self._blocks.pop()
        self._blocks[-1] += inner + closing

    @contextmanager
    def loop(self, start: Whole, end: Whole, step: int = 1) -> Iterator[Int]:
        """It takes at least one turn. Where it plainly takes only one, it is no loop."""
        if isinstance(start, int) and isinstance(end, int) and start + step >= end:
            yield self.whole(start)
            return
        counter, end = self.variable(self.whole(start)), self.let(self.whole(end))
        again = (counter + step).code + b"\x22" + counter.local + end.code + b"\x49\x0d\0\x0b"
        with self._block(b"\x03\x40", again):
            yield Int(self, counter.code, len(self._blocks) - 1, counter.local)

    @contextmanager
    def until_reached(self, counter: Int, end: Int) -> Iterator[None]:
        """A loop whose body sets its own counter."""
        with self._block(b"\x03\x40", counter.code + end.code + b"\x49\x0d\0\x0b"):
            yield

    @contextmanager
    def when(self, condition: Int) -> Iterator[None]:
        with self._block(condition.code + b"\x04\x40", b"\x0b"):
            yield

    def body(self) -> bytes:
        return _list([b"\1" + kind for kind in self._types]) + self._blocks[0] + b"\x0b"


class Module:
    """Functions over one imported memory. One that is added twice is there once. Each is exported by its number."""

    def __init__(self, relaxed: bool, shared: bool) -> None:
        self.relaxed, self.shared = relaxed, shared
        self._functions: dict[tuple[int, bytes], int] = {}

    def add(self, parameters: int, body: bytes) -> int:
        return self._functions.setdefault((parameters, body), len(self._functions))

    def __len__(self) -> int:
        return len(self._functions)

    def encode(self) -> bytes:
        counts = sorted({count for count, _ in self._functions})
        limits = (b"\3" if self.shared else b"\1") + unsigned(1) + unsigned(MOST_PAGES)
        sections = {
            1: [b"\x60" + _list([Int.TYPE] * count) + b"\0" for count in counts],
            2: [_sized(b"env") + _sized(b"memory") + b"\2" + limits],
            3: [unsigned(counts.index(count)) for count, _ in self._functions],
            7: [_sized(str(n).encode()) + b"\0" + unsigned(n) for n in range(len(self))],
            10: [_sized(body) for _, body in self._functions],
        }
        return b"\0asm\1\0\0\0" + b"".join(bytes([number]) + _sized(_list(items)) for number, items in sections.items())


def _list(items: Sequence[bytes]) -> bytes:
    return unsigned(len(items)) + b"".join(items)


def _sized(content: bytes) -> bytes:
    return unsigned(len(content)) + content
