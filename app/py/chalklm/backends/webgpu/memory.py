"""What the memory plan needs to know of buffers: how a tensor is spread over them, and which may hold f16."""

from chalklm.backends.webgpu.device import Adapter
from chalklm.backends.webgpu.launches import Launch
from chalklm.compiler.fusion import Kernel
from chalklm.compiler.rewriting import roundable
from chalklm.compiler.sizes import ceil_div
from chalklm.graph import Graph, Node, Storage
from chalklm.graph.packed import stored_bytes


def piece_length(adapter: Adapter) -> int:
    """A tensor with more elements than one binding holds is spread over several buffers."""
    return 1 << (min(adapter.binding_bytes, adapter.buffer_bytes, 2**30) // 4).bit_length() - 1


def piece_bytes(size: int, adapter: Adapter, half: bool = False) -> list[int]:
    length, padded = piece_length(adapter), ceil_div(size, 4) * 4
    return [ceil_div(min(length, padded - start), 8 if half else 4) * 16 for start in range(0, padded, length)]


def words(size: int, storage: Storage = "f32") -> int:
    """Packed numbers are spread over buffers as f32 numbers of as many bytes would be."""
    return ceil_div(stored_bytes(size, storage), 4)


def is_uniform(node: Node) -> bool:
    return node.op == "input" and node.size <= 4


def rounded(graph: Graph, steps: list[tuple[Kernel, Launch]]) -> set[Node]:
    """The values that mixed precision keeps as f16, if they have memory of their own."""
    learned = roundable(graph)
    return {node for kernel, launch in steps for node in kernel.stores if node in learned and _can_round(node, launch)}


def _can_round(node: Node, launch: Launch) -> bool:
    """Halves are stored four at a time. Partial sums and the normalisers of a softmax stay exact."""
    exact = node.attrs.get("parts", 1) > 1 or node.op in ("sum", "max", "logsumexp", "matvec")
    return not exact and launch.columns % 4 == 0 and bool(node.shape) and node.shape[-1] % 4 == 0
