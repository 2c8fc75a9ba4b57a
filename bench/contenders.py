"""Who can be measured: a library, on a graphics API, in a mode."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Contender:
    """`mixed` None leaves the precision to the library. `plain` has no optional feature, in default limits."""

    library: Literal["ours", "peer", "pytorch"]
    api: str = "webgpu"
    mixed: bool | None = False
    plain: bool = False


CONTENDERS = {
    "ours": Contender("ours"),
    "ours-mixed": Contender("ours", mixed=True),
    "ours-default": Contender("ours", mixed=None),
    "ours-plain": Contender("ours", plain=True),
    "ours-plain-mixed": Contender("ours", mixed=True, plain=True),
    "ours-webgl": Contender("ours", "webgl"),
    "ours-numpy": Contender("ours", "numpy"),
    "peer": Contender("peer"),
    "peer-mixed": Contender("peer", mixed=True),
    "peer-webgl": Contender("peer", "webgl"),
    "pytorch": Contender("pytorch", "cuda"),
}
