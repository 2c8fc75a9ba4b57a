"""Causal attention and its gradient. A unit is one head of one text, whose operands are first copied side by side.

Queries go through in strips, which skip the keys that are masked. So memory grows only as fast as the context.
"""

from chalklm.backends.wasm.assembler import Int, Vector
from chalklm.backends.wasm.formulas import LOWEST, across, exp
from chalklm.backends.wasm.tiles import PANEL, STRIP, Matrix, multiply, turn_into_panel
from chalklm.backends.wasm.writer import Writer
from chalklm.compiler.ir import FOUR, Index
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Node

QUERIES = 4 * STRIP  # whose shares of the keys' and values' gradients are added at once
FAINTEST = -50.0  # a score this far below the best gets no weight, so that no product with it is subnormal


class _Head:
    """Matrices of (time, head size), with zeros up to whole strips and panels."""

    def __init__(self, w: Writer, node: Node, unit: Int) -> None:
        self.w, self.node = w, node
        self.batch, self.time, self.heads, self.size = node.shape[-4:]
        self.rows, self.columns = ceil_div(self.time, STRIP) * STRIP, ceil_div(self.size, PANEL) * PANEL
        self.panels, self.scale = self.columns // PANEL, self.size**-0.5
        self.text, self.head = w.place(unit // self.heads, self.batch), w.place(unit % self.heads, self.heads)

    def row(self, position: Int) -> Index:
        return (self.text * self.time + self.w.place(position, self.time)) * self.heads + self.head

    def matrix(self, rows: int | None = None) -> Matrix:
        return Matrix(self.w.reserve((rows or self.rows) * self.columns), self.columns)

    def scores(self, rows: int) -> Matrix:
        return Matrix(self.w.reserve(rows * (self.rows + 4)), self.rows + 4)

    def copy(self, x: Node) -> Matrix:
        w, f, target = self.w, self.w.f, self.matrix()
        if (self.rows, self.columns) != (self.time, self.size):
            with f.loop(0, self.rows * self.columns, 4) as place:
                f.store(target.at(0, place), f.constant(0.0))
        with f.loop(0, self.time) as position, w.along(self.row(position), self.size) as (vector, index):
            f.store(target.at(position, vector * 4), w.within(w.read(x, index), vector, self.size, 0.0))
        return target

    def turned(self, x: Matrix) -> Matrix:
        """Its transpose, in panels."""
        target = Matrix(self.matrix().address, PANEL, self.columns * PANEL)
        with self.w.f.loop(0, self.rows // PANEL) as panel:
            turn_into_panel(self.w.module, x.from_(panel * PANEL), target.at(0, panel), self.columns)
        return target

    def exponentials(self, scores: Int, position: Int, end: Int) -> Vector:
        """Makes a row of products into a softmax's numerators, up to `end`. Gives what to multiply them by."""
        f, w = self.w.f, self.w
        with f.loop(position // 4, end // 4) as vector:
            masked = position.spread().op("int_lt", w.lane_numbers(vector * 4))
            f.store(scores + vector * 16, masked.choose(LOWEST, f.load(scores + vector * 16)))
        top, total, last = f.variable(f.constant(LOWEST)), f.variable(f.constant(0.0)), f.let(scores + end * 4)
        with f.loop(scores, last, 64) as at:
            a, b, c, d = (f.load(at + 16 * n) for n in range(4))
            f.set(top, top.op("max", a.op("max", b).op("max", c.op("max", d))))
        best = across("max", top)
        with f.loop(scores, last, 16) as at:
            f.store(at, weight := exp((f.load(at) - best) * self.scale, FAINTEST).kept())
            f.set(total, total + weight)
        return (1.0 / across("add", total)).kept()

    def dropped(self, x: Vector, position: Int, vector: Int) -> Vector:
        w, rate = self.w, self.node.attrs["rate"]
        if not rate:
            return x
        row = (self.text * self.heads + self.head) * self.time + w.place(position, self.time)
        index = row * self.time + w.place(vector, self.rows // 4) * 4 + FOUR
        drawn = w.floats(w.make("random", "vector", w.stream(self.node), index))
        return (x * (1 / (1 - float(rate)))).op("and_not", drawn < rate)


def attention(w: Writer, node: Node) -> tuple[int, int]:
    f = w.f
    with f.loop(w.first, w.last) as unit:
        head = _Head(w, node, unit)
        q, k, v = map(head.copy, node.inputs[:3])
        keys, weights, mixed, factors = head.turned(k), head.scores(STRIP), head.matrix(STRIP), w.reserve(4 * STRIP)
        with f.loop(0, head.time, STRIP) as top:
            end, height = f.let(top + STRIP), (head.time - top).at_most(STRIP)
            multiply(w.module, q.from_(top), keys, weights, head.columns, end // PANEL)
            with f.loop(0, height) as row:
                position = f.let(top + row)
                f.store(factors + row * 16, head.exponentials(f.let(weights.at(row)), position, end))
                if node.attrs["rate"]:
                    with f.loop(0, end // 4) as vector:
                        at = weights.at(row, vector * 4)
                        f.store(at, head.dropped(f.load(at), position, vector))
            multiply(w.module, weights, v.in_panels, mixed, end, head.panels)
            with f.loop(0, height) as row:
                factor = f.load(factors + row * 16).kept()
                with w.along(head.row(top + row), head.size) as (vector, index):
                    w.put(index, f.load(mixed.at(row, vector * 4)) * factor)
    return head.batch * head.heads, 2 * node.size * head.time


def attention_gradient(w: Writer, node: Node) -> tuple[int, int]:
    """The result is the gradients of the queries, the keys and the values, as a stack."""
    f = w.f
    with f.loop(w.first, w.last) as unit:
        head = _Head(w, node, unit)
        g, q, k, v = map(head.copy, (node.inputs[0], *node.inputs[2:5]))
        keys, values = head.turned(k), head.turned(v)
        weights, slopes = head.scores(QUERIES), head.scores(QUERIES)  # the second is the gradient of the products
        found = head.matrix(3 * head.rows)
        for_q, for_k, for_v = (found.from_(n * head.rows) for n in range(3))
        with f.loop(0, head.rows, QUERIES) as first:
            last = (first + QUERIES).at_most(head.rows)
            with f.loop(first, last, STRIP) as top:
                end, own_weights, own_slopes = f.let(top + STRIP), weights.from_(top - first), slopes.from_(top - first)
                multiply(w.module, q.from_(top), keys, own_weights, head.columns, end // PANEL)
                multiply(w.module, g.from_(top), values, own_slopes, head.columns, end // PANEL)
                with f.loop(0, (head.time - top).at_most(STRIP)) as row:
                    _through_softmax(head, g, f.let(own_weights.at(row)), f.let(own_slopes.at(row)), top + row, end)
                multiply(w.module, own_slopes, k.in_panels, for_q.from_(top), end, head.panels)
            with f.loop(0, last, STRIP) as key:
                earlier = key < first  # so earlier queries have already added to these keys
                skipped = f.let(key - key.at_most(first))  # queries that come before them
                for scores, other, total in ((slopes, q, for_k), (weights, g, for_v)):
                    left, right = scores.from_(skipped, key).turned, other.from_(first + skipped).in_panels
                    multiply(w.module, left, right, total.from_(key), last - first - skipped, head.panels, earlier)
        with f.loop(0, 3) as part, f.loop(0, head.time) as position:
            row_of_all = w.place(part, 3) * (head.batch * head.time * head.heads) + head.row(position)
            with w.along(row_of_all, head.size) as (vector, index):
                w.put(index, f.load(found.at(part * head.rows + position, vector * 4)))
    return head.batch * head.heads, 5 * node.size // 3 * head.time


def _through_softmax(head: _Head, g: Matrix, weights: Int, slopes: Int, position: Int, end: Int) -> None:
    """One query's row: from its products to its weights, and from their gradient to that of its products."""
    w, f = head.w, head.w.f
    position, total = f.let(position), f.variable(f.constant(0.0))
    with w.along(head.row(position), head.size) as (vector, index):
        y = w.within(w.read(head.node.inputs[1], index), vector, head.size, 0.0)
        f.set(total, y.times_plus(f.load(g.at(position, vector * 4)), total))
    expected, factor = across("add", total), head.exponentials(weights, position, end)
    with f.loop(0, end // 4) as vector:
        weight = (f.load(weights + vector * 16) * factor).kept()
        arriving = head.dropped(f.load(slopes + vector * 16), position, vector)
        f.store(slopes + vector * 16, weight * (arriving - expected) * head.scale)
        f.store(weights + vector * 16, head.dropped(weight, position, vector))
