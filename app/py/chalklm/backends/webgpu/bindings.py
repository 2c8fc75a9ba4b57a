"""A kernel's buffers, and the WGSL that reads and writes them."""

from chalklm.backends.base import TooLargeError
from chalklm.backends.webgpu.choices import Target
from chalklm.backends.webgpu.memory import Memory, Storage, is_uniform, piece_bytes, piece_length
from chalklm.graph import Node

MOST_ARGUMENTS = 64


class Bindings:
    """Names follow the order of first use, so that every layer of a model gets the same source and pipeline."""

    def __init__(self, memory: Memory, target: Target, written: dict[Node, bool]) -> None:
        """`written` says for each result whether it is stored four elements at a time."""
        self.places, self.target = memory.places, target
        self.written = {self.places[node][0]: wide for node, wide in written.items()}
        self.used: dict[Storage, str] = {}
        self.arguments: list[int] = []
        self._argument_names: dict[object, str] = {}

    def argument(self, owner: object, value: int) -> str:
        """A number that differs from layer to layer. It is read from a uniform and stays out of the source."""
        if owner not in self._argument_names and len(self.arguments) < MOST_ARGUMENTS:
            vector, part = divmod(len(self.arguments), 4)
            self._argument_names[owner] = f"arguments[{vector}][{part}]"
            self.arguments.append(value)
        return self._argument_names.get(owner, f"{value}u")

    def _place(self, node: Node, index: str) -> tuple[str, str]:
        storage, start = self.places[node]
        name = self.used.setdefault(storage, f"b{len(self.used)}")
        inside_pack = storage.node.op == "pack" and storage.node is not node
        return name, f"{index} + {self.argument(node, start)}" if inside_pack else index

    def read(self, node: Node, index: str, wide: bool) -> str:
        name, index = self._place(node, index)
        if is_uniform(node):
            return name if wide else f"{name}[min({index}, 3u)]"
        return f"{name}_{'four' if wide else 'one'}({index})"

    def write(self, node: Node, index: str, value: str) -> str:
        name, index = self._place(node, index)
        return f"{name}_put({index}, {value});"

    def declare(self) -> tuple[list[str], list[str]]:
        """The WGSL for all that has been used, and the kind of each binding."""
        lines, kinds = ["@group(0) @binding(0) var<uniform> arguments: array<vec4u, 16>;"], ["uniform"]
        for storage, name in self.used.items():
            if is_uniform(storage.node):
                lines.append(f"@group(0) @binding({len(kinds)}) var<uniform> {name}: vec4f;")
                kinds.append("uniform")
                continue
            wide = self.written.get(storage, True)
            element, widen, narrow = self._format(storage.half, wide)
            access = "read_write" if storage in self.written else "read"
            pieces = len(piece_bytes(storage.node.size, self.target.adapter))
            for piece in range(pieces):
                lines.append(
                    f"@group(0) @binding({len(kinds)}) var<storage, {access}> {name}_{piece}: array<{element}>;"
                )
                kinds.append("storage" if storage in self.written else "read-only-storage")
            if not wide:
                one = self._each_piece(name, pieces, 1, "return {};")
                four = f"return vec4f({', '.join(f'{name}_one(i + {n}u)' for n in range(4))});"
            else:
                four = self._each_piece(name, pieces, 4, f"return {widen}({{}});")
                one = f"let v = {name}_four(i); return v[i % 4u];"
                one = one if storage.half else self._each_piece(name, pieces, 4, "return {}[i % 4u];")
            lines += [f"fn {name}_four(i: u32) -> vec4f {{ {four} }}", f"fn {name}_one(i: u32) -> f32 {{ {one} }}"]
            if storage in self.written:
                put = self._each_piece(name, pieces, 4 if wide else 1, f"{{}} = {narrow}(v); return;")
                lines.append(f"fn {name}_put(i: u32, v: {'vec4f' if wide else 'f32'}) {{ {put} }}")
        if len(kinds) - kinds.count("uniform") > self.target.adapter.buffers:
            raise TooLargeError("One op needs more memory than this GPU can bind. Choose a smaller batch or model.")
        return lines, kinds

    def _format(self, half: bool, wide: bool) -> tuple[str, str, str]:
        """The element type, and the functions that convert from it and to it."""
        if not half:
            return "vec4f" if wide else "f32", "", ""
        return ("vec4h", "vec4f", "vec4h") if self.target.adapter.f16 else ("vec2u", "unpack_halves", "pack_halves")

    def _each_piece(self, name: str, pieces: int, width: int, statement: str) -> str:
        length = piece_length(self.target.adapter)
        cases = [statement.format(f"{name}_{n}[(i - {n * length}u) / {width}u]") for n in range(pieces)]
        guarded = [f"if (i < {(n + 1) * length}u) {{ {case} }}" for n, case in enumerate(cases[:-1])]
        return " ".join([*guarded, cases[-1]])
