"""Fills a model from safetensors files one tensor at a time, after every shape has been checked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from chalklm.files.archive import Archive
from chalklm.files.checkpoint import WEIGHTS, Run
from chalklm.files.contents import check_shapes, check_vocabulary, finite, plain_name
from chalklm.graph import Array, Shape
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
        self.name = plain_name(self.name)
        check_vocabulary(self.tokeniser.size, self.model.config.vocab_size)
        check_targets(shapes_in(self.archives), self.targets)

    def weights(self) -> Iterator[tuple[Parameter, Array]]:
        waiting = dict(self.targets)
        for archive in self.archives:
            for name, array in archive.tensors(WEIGHTS):
                if name in waiting:
                    yield waiting.pop(name), finite(name, array)


def shapes_in(archives: Sequence[Archive]) -> dict[str, Shape]:
    return {name: shape for archive in archives[::-1] for name, shape in archive.tensors(WEIGHTS).shapes.items()}


def check_targets(found: Mapping[str, Shape], targets: Mapping[str, Parameter]) -> None:
    """The files may hold more besides."""
    wanted = {name: parameter.shape for name, parameter in targets.items()}
    check_shapes({name: found[name] for name in found.keys() & wanted.keys()}, wanted)
