"""The kernels that go along rows. Each writes its function, and gives its number of units and its flops."""

import math
from collections.abc import Callable

from chalklm.backends.wasm.assembler import Int, Vector
from chalklm.backends.wasm.attention import attention, attention_gradient
from chalklm.backends.wasm.decoding import attend_in_place, matvec
from chalklm.backends.wasm.formulas import across, exp, log
from chalklm.backends.wasm.products import matmul
from chalklm.backends.wasm.tiles import Matrix
from chalklm.backends.wasm.writer import Writer
from chalklm.compiler.ir import Index
from chalklm.compiler.rewriting import reduction_shape
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Node

STRETCH = 256  # vectors. A longer sum is a sum of such sums, which rounds less; a longer row is cut into such units
TABLE_FLOATS = 2**15  # of a scatter's result, in one unit
_REDUCERS = {"sum": ("add", 0.0), "max": ("max", -math.inf)}


def elementwise(w: Writer, node: Node) -> tuple[int, int]:
    """Rows follow the last axes, so that what is broadcast along one is worked out once for it."""
    columns = 1
    for length in reversed(node.shape):
        columns *= length if columns < 16 else 1
    if columns > 16 * STRETCH and columns % 16 == 0:
        columns = math.gcd(columns, 4 * STRETCH)
    rows = node.size // columns
    with w.f.loop(w.first, w.last) as row, w.along(w.place(row, rows), columns) as (_, index):
        w.put(index)
    return rows, node.size


def _reduce_row(w: Writer, op: str, columns: int, term: Callable[[Int], Vector]) -> Vector:
    """The "sum" or "max" of a row, in every lane. `term` gives each vector of it."""
    f, (name, nothing), vectors = w.f, _REDUCERS[op], ceil_div(columns, 4)
    total = f.variable(f.constant(nothing))
    with f.loop(0, vectors, STRETCH) as start:
        part = f.variable(f.constant(nothing))
        with f.loop(start, (start + STRETCH).at_most(vectors)) as vector:
            f.set(part, part.op(name, w.within(term(vector), vector, columns, nothing)))
        f.set(total, total.op(name, part))
    return across(name, total)


def _kept(w: Writer, address: Int, x: Vector) -> Vector:
    w.f.store(address, x := x.kept())
    return x


def reduce(w: Writer, node: Node) -> tuple[int, int]:
    f, (x,), (outer, length, inner) = w.f, node.inputs, reduction_shape(node)
    if inner == 1:
        with f.loop(w.first, w.last) as unit:
            row = w.place(unit, outer)
            w.put(row, _reduce_row(w, node.op, length, lambda vector: w.read(x, w.element(row, vector, length))))
        return outer, x.size
    (name, nothing), vectors = _REDUCERS[node.op], ceil_div(inner, 4)
    totals, parts = w.reserve(4 * min(vectors, STRETCH)), ceil_div(vectors, STRETCH)
    with f.loop(w.first, w.last) as unit:
        matrix, start = w.place(unit // parts, outer), f.let(unit % parts * STRETCH)
        count = (vectors - start).at_most(STRETCH)
        with f.loop(0, count) as vector:
            f.store(totals + vector * 16, f.constant(nothing))
        with f.loop(0, length) as line:
            row = matrix * length + w.place(line, length)
            with f.loop(0, count) as vector:
                term = w.read(x, w.element(row, start + vector, inner))
                f.store(totals + vector * 16, f.load(totals + vector * 16).op(name, term))
        with f.loop(0, count) as vector:
            w.put(w.element(matrix, start + vector, inner), f.load(totals + vector * 16))
    return outer * parts, x.size


def softmax(w: Writer, node: Node) -> tuple[int, int]:
    """And logsumexp."""
    f, (x,) = w.f, node.inputs
    columns = x.shape[-1]
    rows, held = x.size // columns, w.reserve(columns)
    with f.loop(w.first, w.last) as unit:
        row = w.place(unit, rows)
        top = _reduce_row(w, "max", columns, lambda n: _kept(w, held + n * 16, w.read(x, w.element(row, n, columns))))
        total = _reduce_row(w, "sum", columns, lambda n: _kept(w, held + n * 16, exp(f.load(held + n * 16) - top)))
        if node.op == "logsumexp":
            w.put(row, top + log(total))
        else:
            with w.along(row, columns) as (vector, index):
                w.put(index, f.load(held + vector * 16) / total)
    return rows, 20 * x.size


def rms_norm(w: Writer, node: Node) -> tuple[int, int]:
    """And its gradient, whose inputs are x and the gradient of the norm."""
    f, columns = w.f, node.shape[-1]
    rows, held = node.size // columns, [w.reserve(columns) for _ in node.inputs]
    with f.loop(w.first, w.last) as unit:
        row, means = w.place(unit, rows), []
        for source, copy in zip(node.inputs, held, strict=True):

            def times_x(n: Int, source: Node = source, copy: Int = copy) -> Vector:
                return _kept(w, copy + n * 16, w.read(source, w.element(row, n, columns))) * f.load(held[0] + n * 16)

            means.append(_reduce_row(w, "sum", columns, times_x) * (1 / columns))
        square = (means[0] + node.attrs["epsilon"]).kept()
        with w.along(row, columns) as (vector, index):
            x, *g = (f.load(copy + vector * 16) for copy in held)
            w.put(index, (g[0] - x * (means[1] / square) if g else x) * (1.0 / square.op("sqrt")))
    return rows, 3 * node.size


def scatter(w: Writer, node: Node) -> tuple[int, int]:
    """A unit is some rows of the table. It goes through all the ids, and adds up the values of its own."""
    f, (values, ids), (rows, columns) = w.f, node.inputs, node.shape
    width = 4 * ceil_div(columns, 4)
    height = min(max(TABLE_FLOATS // width, 1), rows)
    table = Matrix(w.reserve(height * width), width)
    with f.loop(w.first, w.last) as unit:
        top = f.let(unit * height)
        with f.loop(0, height * width, 4) as place:
            f.store(table.at(0, place), f.constant(0.0))
        with f.loop(0, ids.size) as number:
            source = w.place(number, ids.size)
            row = f.let(w.read(ids, source).op("to_int").first_bits() - top)
            with f.when(row < height), w.along(source, columns) as (vector, index):
                f.store(table.at(row, vector * 4), f.load(table.at(row, vector * 4)) + w.read(values, index))
        with f.loop(0, (rows - top).at_most(height)) as row:  # noqa: SIM117
            with w.along(w.place(top + row, rows), columns) as (vector, index):
                w.put(index, f.load(table.at(row, vector * 4)))
    return ceil_div(rows, height), values.size


def sample(w: Writer, node: Node) -> tuple[int, int]:
    with w.f.loop(w.first, w.last) as unit:
        _sample_row(w, w.place(unit, node.size), *node.inputs)
    return node.size, node.inputs[0].size * 60


def _sample_row(w: Writer, row: Index, probabilities: Node, settings: Node) -> None:
    f, count = w.f, probabilities.shape[-1]
    held, zero = w.reserve(count), f.constant(0.0)
    top_k, top_p, draw = (w.read(settings, row * settings.shape[-1] + Index(constant=n)) for n in range(3))
    with w.along(row, count) as (vector, index):
        f.store(held + vector * 16, w.read(probabilities, index))

    def at_least(bar: Vector, x: Vector) -> Vector:
        x = x.kept()
        return x & bar.op("le", x)

    # Positive floats sort as their bits do, so the highest bar that enough ids pass is found bit by bit.
    bar = f.variable(zero)
    with f.when((top_k < count).op("or", top_p < 1.0).first_bits()), f.loop(0, 30) as turn:
        higher = bar.op("or", f.constant(1 << 29, form="I").op("shr_u", turn)).kept()
        passed = _reduce_row(w, "sum", count, lambda n: higher.op("le", f.load(held + n * 16)) & 1.0)
        share = _reduce_row(w, "sum", count, lambda n: at_least(higher, f.load(held + n * 16)))
        enough = top_k.op("floor").op("le", passed).op("or", (top_p < 1.0) & top_p.op("le", share))
        f.set(bar, (enough & (zero < passed)).choose(higher, bar))

    mark = (draw * _reduce_row(w, "sum", count, lambda n: at_least(bar, f.load(held + n * 16)))).kept()
    before, chosen = f.variable(zero), f.variable(zero)
    with f.loop(0, count) as number:
        kept = at_least(bar, f.load(held + number * 4, "load_splat")).kept()
        f.set(chosen, ((zero < kept) & before.op("le", mark)).choose(number.spread().op("to_float"), chosen))
        f.set(before, before + kept)
    w.put(row, chosen)


KERNELS: dict[str, Callable[[Writer, Node], tuple[int, int]]] = {
    **{kernel.__name__: kernel for kernel in (matmul, matvec, attention, attention_gradient, attend_in_place, scatter)},
    **dict.fromkeys(["sample", "sample_rows"], sample),
    **dict.fromkeys(["sum", "max"], reduce),
    **dict.fromkeys(["softmax", "logsumexp"], softmax),
    **dict.fromkeys(["rms_norm", "rms_norm_gradient"], rms_norm),
}
