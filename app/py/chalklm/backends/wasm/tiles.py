"""The inner loops of every product. They work on matrices that a kernel has laid out in its workspace."""

import functools
from dataclasses import dataclass

from chalklm.backends.wasm.assembler import Function, Int, Module, Whole

STRIP, PANEL = 16, 8  # rows of the left matrix, and columns of the right one, that are multiplied at a time
# A tile keeps its rows x 8 sums in registers, beside two vectors of the right matrix and one number of the left.
# On x86 there are 15 to share, and without a fused multiply-add each product takes one too.
TILE_ROWS = {True: (6, 5, 5), False: (4, 4, 4, 4)}  # by whether SIMD is relaxed


@dataclass(frozen=True)
class Matrix:
    """The strides count floats. In a right-hand matrix, `across` is from one panel to the next."""

    address: Int
    down: int
    across: int = 1

    def at(self, row: Whole, column: Whole = 0) -> Int:
        return self.address + row * (4 * self.down) + column * (4 * self.across)

    def from_(self, row: Whole, column: Whole = 0) -> "Matrix":
        return Matrix(self.at(row, column), self.down, self.across)

    @property
    def turned(self) -> "Matrix":
        return Matrix(self.address, self.across, self.down)

    @property
    def in_panels(self) -> "Matrix":
        """A plain matrix as a right-hand one."""
        return Matrix(self.address, self.down, PANEL)


def multiply(
    module: Module, a: Matrix, b: Matrix, c: Matrix, depth: Whole, panels: Whole, add: Whole = 0, turns: int = 2
) -> None:
    """A strip of c becomes a @ b, or with `add` grows by it. `depth` must be a multiple of `turns`."""
    body = _multiply(a.down, a.across, b.down, b.across, c.down, turns, module.relaxed)
    c.address.function.call(module.add(6, body), a.address, b.address, c.address, depth, panels, add)


@functools.lru_cache(128)
def _multiply(a_down: int, a_across: int, b_down: int, b_across: int, c_down: int, turns: int, relaxed: bool) -> bytes:
    f = Function(6, relaxed)
    a, b, c, depth, panels, add = f.parameters
    with f.loop(0, panels) as panel:
        first, top = f.let(b + panel * (4 * b_across)), 0
        for rows in TILE_ROWS[relaxed]:
            made = Matrix(f.let(c + panel * (4 * PANEL)), c_down).from_(top)
            sums = {(row, column): f.variable(f.constant(0.0)) for row in range(rows) for column in (0, 4)}
            with f.when(add):
                for place, total in sums.items():
                    f.set(total, f.load(made.at(*place)))
            left = f.variable(a)
            with f.loop(first, first + depth * (4 * b_down), 4 * b_down * turns) as right:
                here = Matrix(f.let(left), a_down, a_across)
                for k in range(turns):
                    vectors = {column: f.load(Matrix(right, b_down).at(k, column)).kept() for column in (0, 4)}
                    for row in range(rows):
                        factor = f.load(here.at(top + row, k), "load_splat").kept()
                        for column, vector in vectors.items():
                            f.set(sums[row, column], factor.times_plus(vector, sums[row, column]))
                f.set(left, left + 4 * a_across * turns)
            for place, total in sums.items():
                f.store(made.at(*place), total)
            top += rows
    return f.body()


def turn_into_panel(module: Module, rows: Matrix, panel: Int, columns: Whole) -> None:
    """Eight rows become the eight columns of a panel. `columns` is rounded up to a multiple of 4."""
    panel.function.call(module.add(3, _turn(rows.down)), rows.address, panel, columns)


@functools.lru_cache(32)
def _turn(down: int) -> bytes:
    f = Function(3, False)
    source, target, columns = f.parameters
    with f.loop(0, columns, 4) as column:
        rows, panel = Matrix(source + column * 4, down), Matrix(target + column * (4 * PANEL), PANEL)
        for top in (0, 4):
            a, b, c, d = (f.load(rows.at(top + n)).kept() for n in range(4))
            for k, lanes in ((0, (0, 4, 1, 5)), (2, (2, 6, 3, 7))):
                upper, lower = a.shuffle(lanes, b).kept(), c.shuffle(lanes, d).kept()
                f.store(panel.at(k, top), upper.shuffle((0, 1, 4, 5), lower))
                f.store(panel.at(k + 1, top), upper.shuffle((2, 3, 6, 7), lower))
    return f.body()
