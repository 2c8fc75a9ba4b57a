"""The pointwise ops on vectors. WebAssembly has no exp, log or tanh, so those are series, good to a few bits' error."""

import math
from collections.abc import Callable, Sequence

from chalklm.backends.wasm.assembler import Vector

LOWEST = -3e38
_ROUNDER = 1.5 * 2**23  # adding it leaves a whole number, in the last bits
_LN2, _LN2_REST = 0.693359375, math.log(2) - 0.693359375  # the first has so few bits that its multiples are exact


def _bits(like: Vector, *numbers: int) -> Vector:
    return like.function.constant(*numbers, form="I")


def _series(x: Vector, factors: Sequence[float]) -> Vector:
    """The first factor is that of x ** 0."""
    total = x.function.constant(factors[-1])
    for factor in reversed(factors[:-1]):
        total = total.times_plus(x, factor)
    return total


def exp(x: Vector, least: float = -86.5) -> Vector:
    """2 ** n * exp(rest). Below `least` it is 0, since processors are very slow with subnormal numbers."""
    x = x.kept()
    inside = x.op("max", least).op("min", 89.0).kept()
    rounded = inside.times_plus(1 / math.log(2), _ROUNDER).kept()
    n = (rounded - _ROUNDER).kept()
    rest = n.times_plus(-_LN2_REST, n.times_plus(-_LN2, inside)).kept()
    half_power = rounded.shift("shl", 23).op("int_add", _bits(x, 126 << 23))  # 2 ** 128 itself has no float
    return (_series(rest, [2 / math.factorial(k) for k in range(7)]) * half_power).op("and_not", x < least)


def log(x: Vector) -> Vector:
    """n * log(2) + log(rest), with the rest near 1."""
    x = x.kept()
    n = x.op("int_sub", _bits(x, 0x3F3504F3)).shift("shr_s", 23).kept()  # those are the bits of sqrt(1/2)
    rest = x.op("int_sub", n.shift("shl", 23)).kept()
    ratio = ((rest - 1.0) / (rest + 1.0)).kept()
    usual = n.op("to_float").times_plus(math.log(2), ratio * _series((ratio * ratio).kept(), [2, 2 / 3, 2 / 5, 2 / 7]))
    unusual = x.op("eq", 0.0).choose(-math.inf, x.op("sqrt"))  # NaN for a negative number
    return ((x.function.constant(0.0) < x) & (x < math.inf)).choose(usual, unusual)


def tanh(x: Vector) -> Vector:
    x = x.kept()
    square = (x * x).kept()
    near_zero = x * _series(square, [1, -1 / 3, 2 / 15, -17 / 315, 62 / 2835])
    return (square < 0.0625).choose(near_zero, -2.0 / (exp(x + x) + 1.0) + 1.0)


def gelu(x: Vector) -> Vector:
    slope = -2 * math.sqrt(2 / math.pi)
    return x / (exp(x * (x * x).times_plus(slope * 0.044715, slope)) + 1.0)


def relu2(x: Vector) -> Vector:
    positive = x.op("max", 0.0).kept()
    return positive * positive


def from_f16(bits: Vector) -> Vector:
    """Each lane holds 16 bits. No step makes a subnormal number, since processors are very slow with those."""
    bits = bits.kept()
    size = bits.op("and", _bits(bits, 0x7FFF)).kept()
    usual = size.shift("shl", 13).op("int_add", _bits(bits, 224 << 23)) * 2.0**-112  # infinity stays so
    tiny = size.op("to_float") * 2.0**-24
    sign = bits.op("xor", size).shift("shl", 16)
    return size.op("int_lt", _bits(bits, 0x400)).choose(tiny, usual).op("or", sign)


def mix_bits(x: Vector) -> Vector:
    """The hash behind random numbers; the same on every back end."""
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        x = x.kept()
        x = x.op("xor", x.shift("shr_u", shift)).op("int_mul", _bits(x, factor))
    x = x.kept()
    return x.op("xor", x.shift("shr_u", 16))


def stream(key: Vector, draw: Vector) -> Vector:
    seed, step = (key.op("to_int").shuffle([lane] * 4) for lane in (0, 1))
    return mix_bits(mix_bits(mix_bits(seed).op("int_add", step)).op("int_add", draw))


def random(stream: Vector, index: Vector) -> Vector:
    return mix_bits(index.op("int_add", stream)).shift("shr_u", 8).op("to_float") * 2.0**-24


def across(op: str, x: Vector) -> Vector:
    """The "add" or "max" of the four lanes, in each of them."""
    for lanes in ((1, 0, 3, 2), (2, 3, 0, 1)):
        x = x.kept()
        x = x.op(op, x.shuffle(lanes))
    return x.kept()


# Their operands are locals, and so can be used twice.
FORMULAS: dict[str, Callable[..., Vector]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "maximum": lambda a, b: a.op("max", b),
    "less": lambda a, b: (a < b) & 1.0,
    "equal": lambda a, b: a.op("eq", b) & 1.0,
    "where": lambda condition, a, b: condition.op("ne", 0.0).choose(a, b),
    "finite": lambda x: (x.op("abs") < math.inf) & 1.0,
    "sqrt": lambda x: x.op("sqrt"),
    "floor": lambda x: x.op("floor"),
    "spread": lambda x: x,
    "join": lambda a, b, c, d: a.shuffle((0, 4, 1, 5), b).shuffle((0, 1, 4, 5), c.shuffle((0, 4, 1, 5), d)),
    **{formula.__name__: formula for formula in (exp, log, tanh, gelu, relu2)},
}
