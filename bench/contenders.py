"""Who can be measured: a library, on a graphics API, in a mode."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Contender:
    """`mixed` None leaves the precision to the library. `plain` has no optional feature, in default limits.

    `no_gpu` keeps to the processor even on a host with a GPU, where `threads` is the most that may be used.
    """

    library: Literal["ours", "peer", "pytorch"]
    api: str = "webgpu"
    mixed: bool | None = False
    plain: bool = False
    no_gpu: bool = False
    threads: int = 8
    matrices: bool = False  # whether ours may use subgroup matrices, which need a browser flag
    products: Literal["f32", "tf32", "bf16"] = "f32"  # PyTorch's
    compiled: bool = False  # with torch.compile


CONTENDERS = {
    "ours": Contender("ours"),
    "ours-mixed": Contender("ours", mixed=True),
    "ours-matrices": Contender("ours", mixed=True, matrices=True),
    "ours-default": Contender("ours", mixed=None),
    "ours-plain": Contender("ours", plain=True),
    "ours-plain-mixed": Contender("ours", mixed=True, plain=True),
    "ours-webgl": Contender("ours", "webgl"),
    "ours-webgl-mixed": Contender("ours", "webgl", mixed=True),
    "ours-wasm": Contender("ours", "wasm", no_gpu=True),
    "ours-wasm-one": Contender("ours", "wasm", no_gpu=True, threads=1),
    "ours-numpy": Contender("ours", "numpy", no_gpu=True),
    "peer": Contender("peer"),
    "peer-mixed": Contender("peer", mixed=True),
    "peer-webgl": Contender("peer", "webgl"),
    "peer-software": Contender("peer", no_gpu=True),
    "peer-software-webgl": Contender("peer", "webgl", no_gpu=True),
    "pytorch": Contender("pytorch", "cuda"),
    "pytorch-tf32": Contender("pytorch", "cuda", products="tf32"),
    "pytorch-bf16": Contender("pytorch", "cuda", products="bf16"),
    "pytorch-compiled": Contender("pytorch", "cuda", products="bf16", compiled=True),
    "pytorch-one": Contender("pytorch", "cpu", no_gpu=True, threads=1),
}
