"""What a kernel is written with: its function, its workspace, and its fused reads and stores, printed from the IR."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from chalklm.backends.wasm import formulas
from chalklm.backends.wasm.assembler import HERE, Function, Int, Module, Vector, Whole
from chalklm.backends.wasm.formulas import FORMULAS
from chalklm.compiler.expressions import Expressions
from chalklm.compiler.fusion import Kernel
from chalklm.compiler.ir import ApartError, Index, Value
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Node, Storage
from chalklm.graph.packed import BLOCK, blocks_in


class Writer(Expressions):
    """A kernel's work comes in *units*, which threads share out. Its function does those from `first` up to `last`.

    Addresses and arguments are read from a table, so that every layer of a model gets the same function.
    """

    def __init__(self, kernel: Kernel, module: Module, packed: Mapping[Node, Storage]) -> None:
        super().__init__(kernel.reads)
        self.packed = packed
        self.kernel, self.module, self.f = kernel, module, Function(4, module.relaxed)
        self.first, self.last, self._table, self._workspace = self.f.parameters
        self.table: dict[Node | Value, int] = {}  # stored nodes and arguments, with their places
        self.workspace = 0  # bytes that each thread needs

    def reserve(self, floats: int) -> Int:
        """The address of a new part of the workspace. It holds anything."""
        start, self.workspace = self.workspace, self.workspace + 64 * ceil_div(floats, 16)
        return self._workspace + start

    def place(self, number: Whole, bound: int) -> Index:
        """A number of the kernel's own, as an index."""
        return Index(constant=number) if isinstance(number, int) else self.variable(self.f.let(number), bound)

    def element(self, row: Index, vector: Whole, columns: int) -> Index:
        """Four neighbours in a row."""
        return row * columns + self.columns(self.place(vector, ceil_div(columns, 4)), columns)

    @contextmanager
    def along(self, row: Index, columns: int) -> Iterator[tuple[Int, Index]]:
        """A loop over a row, which gives each vector's number and its elements."""
        with self.f.loop(0, ceil_div(columns, 4)) as vector:
            yield vector, self.element(row, vector, columns)

    def read(self, node: Node, index: Index) -> Vector:
        """Lanes past the end of a row hold anything."""
        return self.floats(self.value(node, index))

    def lane_numbers(self, first: Int, step: int = 1) -> Vector:
        return first.spread().op("int_add", self.f.constant(0, step, 2 * step, 3 * step, form="I"))

    def within(self, x: Vector, vector: Int, columns: int, filler: float) -> Vector:
        """With the filler in lanes past the end of the row."""
        if columns % 4 == 0:
            return x
        return self.lane_numbers(vector * 4).op("int_lt", self.f.constant(columns, form="I")).choose(x, filler)

    def put(self, index: Index, made: Vector | None = None) -> None:
        """Takes the anchor's value, works the results out from it, and only then stores them, perhaps over inputs."""
        f, ragged = self.f, index.lanes
        if self.kernel.anchor and made:
            self.known[self.kernel.anchor, index] = self.make("variable", "vector", f.let(made))
        results = [
            (self._address(node, index), self.read(node, index)) for node in self.kernel.stores if node.op != "side"
        ]

        def store(lanes: int) -> None:
            for address, result in results:
                f.store(address, result, lanes)

        if ragged is None or ragged.bound <= 4:
            store(ragged.bound if ragged else 1)
            return
        vector = self._number(ragged.operands[0])
        with f.when(vector < ragged.bound // 4):
            store(4)
        with f.when(f.whole(ragged.bound // 4) < vector + 1):
            store(ragged.bound % 4)

    def put_side(self, index: Index, made: Vector) -> None:
        self.f.store(self._address(self.kernel.sides[0], index), made)

    def load(self, node: Node, index: Index) -> Value:
        if node in self.packed:
            vector, lanes = self.divide(index, 4)
            return self.pick_lanes(self.make("unpack", "vector", node, vector.single()), lanes)
        if index.first_and_step()[1] > 1:
            raise ApartError
        return self.make("load", "vector" if index.lanes else "float", node, index)

    def floats(self, value: Value) -> Vector:
        """A float is the same in all four lanes."""
        found: Vector = self._print(value)
        return found

    def _entry(self, owner: Node | Value) -> Int:
        return self.f.load_int(self._table + 4 * self.table.setdefault(owner, len(self.table)))

    def _address(self, node: Node, index: Index) -> Int:
        return self._number(index.first_and_step()[0] * 4, self._entry(node))

    def _number(self, index: Index, total: Int | None = None) -> Int:
        """Terms are added from the outermost loop inwards, so that the innermost is left with the least to do."""
        for term in sorted((self._print(value) * factor for value, factor in index.terms), key=lambda x: x.depth):
            total = term if total is None else total + term
        return self.f.whole(index.constant) if total is None else total + index.constant

    def _lanes(self, index: Index) -> Vector:
        first, step = index.first_and_step()
        return self.lane_numbers(self._number(first), step)

    def _print(self, value: Value) -> Any:
        for remembered in self.f.remembered:
            if value in remembered:
                return remembered[value]
        made = self.f.let(self._whole(value) if value.kind == "whole" else self._floats(value))
        self.f.remembered[max(made.depth, 0)][value] = made
        return made

    def _whole(self, value: Value) -> Any:
        op, (first, *rest) = value.op, value.operands
        if op == "variable":
            return first
        if op == "argument":
            return self._entry(value)
        if op == "id":  # a wrong one must not lead outside its table
            return self.floats(first).op("to_int").first_bits().at_most(value.bound - 1)
        number = self._number(first)
        if op == "past":  # it is right only inside its arm of a choice, and so is all that is read with it
            return Int(self.f, (number - rest[0]).code, HERE)
        if op == "at_most":
            return number.at_most(rest[0])
        return number // rest[0] if op == "quotient" else number % rest[0]

    def _floats(self, value: Value) -> Any:
        f, op, (first, *rest) = self.f, value.op, value.operands
        if op in FORMULAS:
            return FORMULAS[op](*map(self.floats, value.operands))
        if op == "load":
            return f.load(self._address(first, rest[0]), "load" if value.kind == "vector" else "load_splat", fixed=True)
        if op == "unpack":
            return self._unpack(first, rest[0])
        if op == "variable":
            return first
        if op == "constant":
            return f.constant(first)
        if op == "count":
            return self._lanes(first).op("to_float")
        if op == "stream":
            return formulas.stream(self.floats(first), self._number(rest[0]).spread())
        if op == "random":
            return formulas.random(self.floats(first), self._lanes(rest[0]))
        if op == "lane":
            return self.floats(first).op("swizzle", (self._number(rest[0]) * 0x04040404 + 0x03020100).spread())
        if op == "rotate":
            x, turns, sign = self.floats(first), self.floats(rest[0]), rest[1]
            sines = turns.shuffle((1, 1, 3, 3)) * f.constant(-sign, sign, -sign, sign)
            return x.times_plus(turns.shuffle((0, 0, 2, 2)), x.shuffle((1, 0, 3, 2)) * sines)
        return self._choose(f.let(self._number(first)), *rest)

    def _unpack(self, weight: Node, vector: Index) -> Vector:
        f, start, storage = self.f, self._entry(weight), self.packed[weight]
        if storage != "q8":
            bits = f.load(self._number(vector * 8, start), "load_shorts", fixed=True)
            return bits.shift("shl", 16) if storage == "bf16" else formulas.from_f16(bits)
        steps = f.load(self._number(vector * 4, start), "load_splat", fixed=True)
        place = self.divide(vector, BLOCK // 4)[0] * 2 + Index(constant=blocks_in(weight.size) * BLOCK)
        scale = f.load(self._number(place, start), "load_splat", fixed=True).shift("shl", 16)
        return steps.op("bytes_to_shorts").op("shorts_to_ints").op("to_float") * scale

    def _choose(self, place: Int, ends: tuple[int, ...], arms: tuple[Value, ...]) -> Vector:
        chosen = self.f.variable(self.f.constant(0.0))
        for start, end, arm in zip((0, *ends), ends, arms, strict=False):
            with self.f.when(place - start < end - start):
                self.f.set(chosen, self.floats(arm))
        return chosen
