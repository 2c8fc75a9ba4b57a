"""Matrix products. Blocks of both operands pass through their fused reads into the workspace, laid out for tiles."""

from chalklm.backends.wasm.assembler import Int, Whole
from chalklm.backends.wasm.tiles import PANEL, STRIP, Matrix, multiply, turn_into_panel
from chalklm.backends.wasm.writer import Writer
from chalklm.compiler.ir import Index
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Node

DEEPEST = 256  # of a block: a strip and a panel then fit in the first cache together
RIGHT_FLOATS, WIDEST = 3 * 2**14, 512  # a block of the right operand stays in the second
MOST_STRIPS = 32  # that are multiplied by one such block, and whose sums wait for the next


def _evenly(length: int, most: int, multiple: int) -> int:
    return ceil_div(length, ceil_div(length, most) * multiple) * multiple


def matmul(w: Writer, node: Node) -> tuple[int, int]:
    """A unit is one strip of rows in one block of columns. Gives the units and the flops, as every kernel does."""
    f, (a, b), (batch, m, n) = w.f, node.inputs, (1, *node.shape)[-3:]
    k = a.size // (batch * m)
    deep = _evenly(k, DEEPEST, 4)
    wide = _evenly(n, min(RIGHT_FLOATS // deep, WIDEST), PANEL)
    strips, blocks, waits = ceil_div(m, STRIP), ceil_div(n, wide), deep < k
    # Strides are a little more than they need be, since those of a power of two crowd into few places in a cache.
    left = Matrix(w.reserve(STRIP * (deep + 4)), *((1, STRIP) if node.attrs["flip_a"] else (deep + 4, 1)))
    right = Matrix(w.reserve(wide // PANEL * (deep + 2) * PANEL), PANEL, (deep + 2) * PANEL)
    sums = Matrix(w.reserve((min(strips, MOST_STRIPS) if waits else 1) * STRIP * (wide + 4)), wide + 4)

    unit = f.variable(w.first)
    with f.until_reached(unit, w.last):
        group, first = f.let(unit // strips), f.let(unit % strips)
        count = (w.last - unit).at_most(strips - first).at_most(MOST_STRIPS)
        f.set(unit, unit + count)
        matrix, column = w.place(group // blocks, batch), f.let(group % blocks * wide)
        columns = _share(n, column, wide)
        with f.loop(0, k, deep) as start:
            depth = _share(k, start, deep)
            if node.attrs["flip_b"]:
                rows = Matrix(w.reserve(PANEL * deep), deep)
                with f.loop(0, (columns + (PANEL - 1)) // PANEL) as panel:
                    top = f.let(column + panel * PANEL)
                    _stage(w, b, matrix, top, _share(n, top, PANEL), start, depth, rows)
                    turn_into_panel(w.module, rows, right.at(0, panel), depth)
            else:
                _stage(w, b, matrix, start, depth, column, columns, right)
            with f.loop(0, count) as strip:
                top = f.let((first + strip) * STRIP)
                height, made = _share(m, top, STRIP), sums.from_(strip * STRIP) if waits else sums
                if node.attrs["flip_a"]:
                    _stage(w, a, matrix, start, depth, top, height, left.turned)
                else:
                    _stage(w, a, matrix, top, height, start, depth, left)
                multiply(w.module, left, right, made, depth, (columns + (PANEL - 1)) // PANEL, start, 2 - k % 2)
                with f.when(f.whole(k) < start + (deep + 1)), f.loop(0, height) as row:
                    place = matrix * m + w.place(top + row, m)
                    with f.loop(0, (columns + 3) // 4) as vector:
                        w.put(w.element(place, column // 4 + vector, n), f.load(made.at(row, vector * 4)))
    return batch * blocks * strips, 2 * batch * m * n * k


def _share(length: int, start: Int, most: int) -> Whole:
    """How much a block that begins at `start` holds."""
    return min(length, most) if length % most == 0 or length < most else (length - start).at_most(most)


def _stage(w: Writer, x: Node, matrix: Index, top: Int, rows: Whole, left: Int, columns: Whole, target: Matrix) -> None:
    """Copies a block of x. What lies beyond it in the target reaches only sums that are never stored."""
    f, (height, width) = w.f, x.shape[-2:]
    with f.loop(0, rows) as row:
        place, line = matrix * height + w.place(top + row, height), f.let(target.at(row))
        with f.loop(0, (columns + 3) // 4) as vector:
            across = vector * 16 if target.across == 1 else vector // 2 * (4 * target.across) + vector % 2 * 16
            f.store(line + across, w.read(x, w.element(place, left // 4 + vector, width)))
