"""The kernels of generation: a row times a matrix, and attention with the KV cache."""

from chalklm.backends.wasm.assembler import Int, Vector, Whole
from chalklm.backends.wasm.formulas import FORMULAS, LOWEST, across, exp
from chalklm.backends.wasm.writer import Writer
from chalklm.compiler.ir import Index
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Node

UNIT = 8  # vectors of the result: whole cache lines of a matrix, also in 16 bits


def matvec(w: Writer, node: Node) -> tuple[int, int]:
    """Its speed is that of the memory, so the matrix is read once and in order, with no copy."""
    f, (a, b), n = w.f, node.inputs, node.size
    held, vectors = w.reserve(a.size), ceil_div(n, 4)
    with w.along(Index(), a.size) as (vector, index):
        f.store(held + vector * 16, w.read(a, index))
    first, last = f.let(w.first * UNIT), (w.last * UNIT).at_most(vectors)
    (_by_dots if node.attrs["flip_b"] else _by_rows)(w, b, held, first, last)
    return ceil_div(vectors, UNIT), 2 * b.size


def _by_rows(w: Writer, b: Node, held: Int, first: Int, last: Int) -> None:
    """Four rows at a time are added to the totals."""
    f, (k, n) = w.f, b.shape[-2:]
    totals = w.reserve(n)

    def add(top: Index, address: Int, count: int) -> None:
        factors = [f.load(address + 4 * row, "load_splat").kept() for row in range(count)]
        with f.loop(first, last) as vector:
            total = f.load(totals + vector * 16)
            for row, factor in enumerate(factors):
                total = factor.times_plus(w.read(b, w.element(top + Index(constant=row), vector, n)), total)
            f.store(totals + vector * 16, total)

    with f.loop(first, last) as vector:
        f.store(totals + vector * 16, f.constant(0.0))
    if k >= 4:
        with f.loop(0, k // 4) as four:
            add(w.place(four, k // 4) * 4, held + four * 16, 4)
    if k % 4:
        add(Index(constant=k - k % 4), held + k // 4 * 16, k % 4)
    with f.loop(first, last) as vector:
        w.put(w.element(Index(), vector, n), f.load(totals + vector * 16))


def _by_dots(w: Writer, b: Node, held: Int, first: Int, last: Int) -> None:
    """Four rows at a time each give one result."""
    f, (n, k) = w.f, b.shape[-2:]
    with f.loop(first, last) as four:
        if n % 4:
            rows = [w.place((four * 4 + row).at_most(n - 1), n) for row in range(4)]
        else:
            rows = [w.place(four, n // 4) * 4 + Index(constant=row) for row in range(4)]
        sums = [f.variable(f.constant(0.0)) for _ in rows]
        with f.loop(0, ceil_div(k, 4)) as vector:
            x = w.within(f.load(held + vector * 16), vector, k, 0.0).kept()
            for row, total in zip(rows, sums, strict=True):
                f.set(total, x.times_plus(w.within(w.read(b, w.element(row, vector, k)), vector, k, 0.0), total))
        w.put(w.element(Index(), four, n), FORMULAS["join"](*(across("add", total) for total in sums)))


def attend_in_place(w: Writer, node: Node) -> tuple[int, int]:
    """A unit is one head of one token. It goes through the positions so far, by online softmax."""
    f, (q, k, v, store, start) = w.f, node.inputs
    (rows, count, heads, size), (_, capacity, _, shared, _) = node.shape, store.shape
    asked, mixed = w.reserve(size), w.reserve(size)
    with f.loop(w.first, w.last) as unit:
        query, row = w.place(unit, rows * count * heads), w.place(unit // (count * heads), rows)
        token, head = f.let(unit // heads % count), w.place(unit % heads // (heads // shared), shared)
        begin = w.read(start, row).op("to_int").first_bits().at_most(capacity - count)
        top, total = f.variable(f.constant(LOWEST)), f.variable(f.constant(0.0))
        with w.along(query, size) as (vector, index):
            f.store(asked + vector * 16, w.read(q, index) * size**-0.5)
            f.store(mixed + vector * 16, f.constant(0.0))

        def take(*pair: tuple[Node, Index]) -> None:
            (keys, key), (values, value), products = *pair, f.variable(f.constant(0.0))
            with w.along(key, size) as (vector, index):
                f.set(products, f.load(asked + vector * 16).times_plus(w.read(keys, index), products))
            score: Vector = across("add", products)
            higher = top.op("max", score).kept()
            fade, weight = exp(top - higher).kept(), exp(score - higher).kept()
            f.set(top, higher)
            f.set(total, total.times_plus(fade, weight))
            with w.along(value, size) as (vector, index):
                f.store(
                    mixed + vector * 16, f.load(mixed + vector * 16).times_plus(fade, weight * w.read(values, index))
                )

        def kept(time: Whole) -> list[Index]:
            """The rows of the store that hold this position's key and value."""
            key = (row * capacity + w.place(time, capacity)) * (2 * shared) + head
            return [key, key + Index(constant=shared)]

        def fresh(number: Whole) -> Index:
            return (row * count + w.place(number, count)) * shared + head

        with f.when(f.whole(0) < begin), f.loop(0, begin) as time:
            take(*((store, place) for place in kept(time)))
        with f.loop(0, token + 1) as number:
            take((k, fresh(number)), (v, fresh(number)))
        with w.along(query, size) as (vector, index):
            w.put(index, f.load(mixed + vector * 16) / total)
        with f.when(unit % (heads // shared) < 1):
            for source, place in zip((k, v), kept(begin + token), strict=True):
                with w.along(fresh(token), size) as (vector, index):
                    w.put_side(w.element(place, vector, size), w.read(source, index))
    return rows * count * heads, 2 * node.size * capacity
