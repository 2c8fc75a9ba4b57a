"""A kernel's buffers, and the WGSL that reads and writes them."""

from chalklm.backends.base import TooLargeError
from chalklm.backends.webgpu.device import Adapter
from chalklm.backends.webgpu.memory import is_uniform, piece_bytes, piece_length, words
from chalklm.compiler.memory import Memory
from chalklm.graph import Node, Storage
from chalklm.graph.kinds import VIEWS
from chalklm.graph.packed import BLOCK, blocks_in

MOST_ARGUMENTS = 64
# Four packed numbers from their bits, `v`. That needs no optional feature.
_UNPACKED = {
    "bf16": "bitcast<vec4f>((v.xxyy << vec4u(16, 0, 16, 0)) & vec4u(0xffff0000u))",
    "f16": "unpack_halves(v)",
    "q8": "vec4f(bitcast<vec4i>(vec4u(v) << vec4u(24, 16, 8, 0)) >> vec4u(24)) * bitcast<f32>(scale << 16u)",
}


class Bindings:
    """Names follow the order of first use, so that every layer of a model gets the same source and pipeline."""

    def __init__(self, memory: Memory, halves: set[Node], packed: dict[Node, Storage], adapter: Adapter) -> None:
        self.places, self.halves, self.packed, self.adapter = memory.places, halves, packed, adapter
        self.used: dict[Node, str] = {}  # by the owner of the memory
        self.written: dict[Node, bool] = {}  # True if it is stored four elements at a time
        self.arguments: list[int] = []
        self._argument_names: dict[object, str] = {}

    def argument(self, owner: object, value: int) -> str:
        """A number that differs from layer to layer. It is read from a uniform and stays out of the source."""
        if owner not in self._argument_names and len(self.arguments) < MOST_ARGUMENTS:
            vector, part = divmod(len(self.arguments), 4)
            self._argument_names[owner] = f"arguments[{vector}][{part}]"
            self.arguments.append(value)
        return self._argument_names.get(owner, f"{value}u")

    def _place(self, node: Node, index: str, wide: bool) -> tuple[str, str]:
        owner, start = self.places[node]
        name = self.used.setdefault(owner, f"b{len(self.used)}")
        if owner.op == "pack" and owner is not node:
            index += f" + {self.argument(node, start // 4)}{'' if wide else ' * 4u'}"
        return name, index

    def read(self, node: Node, index: str, wide: bool) -> str:
        """If `wide`, the index counts vectors."""
        name, index = self._place(node, index, wide)
        if is_uniform(node):
            return name if wide else f"{name}[min({index}, 3u)]"
        return f"{name}_{'four' if wide else 'one'}({index})"

    def write(self, node: Node, index: str, value: str, wide: bool) -> str:
        name, index = self._place(node, index, wide)
        self.written[self.places[node][0]] = wide
        return f"{name}_put({index}, {value});"

    def declare(self) -> tuple[list[str], list[str]]:
        """The WGSL for all that has been used, and the kind of each binding."""
        lines, kinds = ["@group(0) @binding(0) var<uniform> arguments: array<vec4u, 16>;"], ["uniform"]
        for owner, name in self.used.items():
            if is_uniform(owner):
                lines.append(f"@group(0) @binding({len(kinds)}) var<uniform> {name}: vec4f;")
                kinds.append("uniform")
                continue
            wide = self.written.get(owner, True)
            element, widen, narrow = self._format(owner in self.halves, wide)
            if storage := self.packed.get(owner):
                element = "u32" if storage == "q8" else "vec2u"
            access = "read_write" if owner in self.written else "read"
            pieces = len(piece_bytes(words(owner.size, storage or "f32"), self.adapter))
            for piece in range(pieces):
                lines.append(
                    f"@group(0) @binding({len(kinds)}) var<storage, {access}> {name}_{piece}: array<{element}>;"
                )
                kinds.append("storage" if owner in self.written else "read-only-storage")
            if storage:
                bits = self._each_piece(name, pieces, 1 if storage == "q8" else 2, "return {};")
                lines.append(f"fn {name}_bits(i: u32) -> {element} {{ {bits} }}")
                four, one = _unpacking(name, owner, storage), f"let v = {name}_four(i / 4u); return v[i % 4u];"
            elif not wide:
                one = self._each_piece(name, pieces, 1, "return {};")
                four = f"return vec4f({', '.join(f'{name}_one(i * 4u + {n}u)' for n in range(4))});"
            else:
                four = self._each_piece(name, pieces, 4, f"return {widen}({{}});")
                one = f"let v = {name}_four(i / 4u); return v[i % 4u];"
                if owner not in self.halves and pieces == 1:
                    one = f"return {name}_0[i / 4u][i % 4u];"
            lines += [f"fn {name}_four(i: u32) -> vec4f {{ {four} }}", f"fn {name}_one(i: u32) -> f32 {{ {one} }}"]
            if owner in self.written:
                put = self._each_piece(name, pieces, 4 if wide else 1, f"{{}} = {narrow}; return;")
                lines.append(f"fn {name}_put(i: u32, v: {'vec4f' if wide else 'f32'}) {{ {put} }}")
        if len(kinds) - kinds.count("uniform") > self.adapter.buffers:
            raise TooLargeError("One op needs more memory than this GPU can bind. Choose a smaller batch or model.")
        return lines, kinds

    def _format(self, half: bool, wide: bool) -> tuple[str, str, str]:
        """The element type, and the function that converts from it, and `v` converted to it."""
        if not half:
            return "vec4f" if wide else "f32", "", "v"
        if self.adapter.f16:
            return "vec4h", "vec4f", "vec4h(nan_past(LARGEST_HALF, v))"
        return "vec2u", "unpack_halves", "pack_halves(v)"

    def fits_half(self, node: Node) -> bool:
        """Whether it is a weight, or has been stored as f16 already."""
        while node not in self.places and node.op in VIEWS:
            node = node.inputs[0]
        return node.op == "variable" or (node in self.places and self.places[node][0] in self.halves)

    def _each_piece(self, name: str, pieces: int, width: int, statement: str) -> str:
        length = piece_length(self.adapter) // width
        cases = [statement.format(f"{name}_{n}[i - {n * length}u]") for n in range(pieces)]
        guarded = [f"if (i < {(n + 1) * length}u) {{ {case} }}" for n, case in enumerate(cases[:-1])]
        return " ".join([*guarded, cases[-1]])


def _unpacking(name: str, weight: Node, storage: Storage) -> str:
    """The statements that give vector `i` of a packed weight."""
    scale = ""
    if storage == "q8":  # two scales share a word
        pair = f"{name}_bits({blocks_in(weight.size) * BLOCK // 4}u + block / 2u)"
        scale = f"let block = i / {BLOCK // 4}u; let scale = {pair} >> (block % 2u * 16u); "
    return f"let v = {name}_bits(i); {scale}return {_UNPACKED[storage]};"
