"""Fills a model from safetensors files one tensor at a time, after every shape has been checked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from chalklm.files.archive import Archive
from chalklm.files.checkpoint import WEIGHTS, Run
from chalklm.files.safetensors import Entry
from chalklm.graph import Array
from chalklm.models import GPT, Parameter
from chalklm.tokenisers import Tokeniser


@dataclass
class Foreign:
    """A model whose files are known to fit it, and whose weights have not been read."""

    model: GPT
    tokeniser: Tokeniser
    name: str
    archives: Sequence[Archive]  # where several hold a tensor, the first counts
    targets: Mapping[str, Parameter]  # by the file's name for each
    warnings: list[str] = field(default_factory=list)
    run: Run | None = None

    def __post_init__(self) -> None:
        size, rows = self.tokeniser.size, self.model.config.vocab_size
        if size > rows:
            raise ValueError(f"its tokeniser has {size:,} tokens and its model only {rows:,}")
        found = entries_of(self.archives)
        for name, parameter in self.targets.items():
            if (shape := found[name].shape if name in found else "missing") != parameter.shape:
                raise ValueError(f"the weight {name!r:.60} is {shape}, and config.json calls for {parameter.shape}")

    def weights(self) -> Iterator[tuple[Parameter, Array]]:
        waiting = dict(self.targets)
        for archive in self.archives:
            for name, array in archive.tensors(WEIGHTS):
                if name in waiting:
                    yield waiting.pop(name), finite(name, array)


def entries_of(archives: Sequence[Archive]) -> dict[str, Entry]:
    return {name: entry for archive in archives[::-1] for name, entry in archive.tensors(WEIGHTS).entries.items()}


def finite(name: str, array: Array) -> Array:
    array = array.astype(np.float32, copy=False)
    if array.size and not np.isfinite([array.min(), array.max()]).all():
        raise ValueError(f"{name!r:.60} holds values that are not numbers")
    return array
