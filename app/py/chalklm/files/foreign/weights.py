"""Fills a model from safetensors files one tensor at a time, after every shape has been checked."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from chalklm.errors import ChalkError
from chalklm.files.archive import MAX_MEMBERS, Archive
from chalklm.files.checkpoint import WEIGHTS
from chalklm.files.contents import check_shapes, check_vocabulary, finite_held, plain_name
from chalklm.files.packing import Bits, storage_for
from chalklm.files.safetensors import SafetensorsReader
from chalklm.graph import Held, Packed, Shape
from chalklm.graph.variable import as_numbers
from chalklm.models import LanguageModel, Parameter
from chalklm.records import from_json
from chalklm.tokenisers import Tokeniser
from chalklm.training.state import Saved

INDEX = f"{WEIGHTS}.index.json"  # lists the shards of weights that are saved in several files
PICKLED = "pytorch_model.bin", "pytorch_model.bin.index.json"


@dataclass
class Foreign:
    """A model whose files are known to fit it, and whose weights have not been read."""

    model: LanguageModel
    tokeniser: Tokeniser
    name: str
    archives: Sequence[Archive]  # where several hold a tensor, the first counts
    targets: Mapping[str, Parameter]  # by the file's name for each
    transposed: Collection[str] = ()  # the matrices that the file holds the other way round
    warnings: list[str] = field(default_factory=list)
    run: Saved | None = None

    def __post_init__(self) -> None:
        self.name = plain_name(self.name)
        check_vocabulary(self.tokeniser.size, self.model.config.vocab_size)
        check_targets(shapes_in(self.archives), self.targets, self.transposed)

    def reserve(self, bits: Bits) -> None:
        """Readies each weight for the form that it will have, so that the model's memory can be counted."""
        for reader in _readers(self.archives[::-1]):
            for name, own in reader.storages.items():
                if (weight := self.targets.get(name)) is not None:
                    weight.reserve(storage_for(weight.ndim, own, bits))

    def weights(self) -> Iterator[tuple[Parameter, Held]]:
        """As the files have them."""
        waiting = dict(self.targets)
        for reader in _readers(self.archives):
            for name, held in reader.held():
                if name in waiting:
                    yield waiting.pop(name), finite_held(name, _transposed(held) if name in self.transposed else held)


def _transposed(held: Held) -> Held:
    if isinstance(held, Packed) and held.storage != "q8":
        return Packed(held.storage, held.bits.reshape(held.shape).T)
    return as_numbers(held).T


def _readers(archives: Sequence[Archive]) -> Iterator[SafetensorsReader]:
    return (archive.tensors(member) for archive in archives for member in weight_files(archive))


def weight_files(archive: Archive) -> list[str]:
    if WEIGHTS in archive.sizes:
        return [WEIGHTS]
    if INDEX in archive.sizes:
        return shards_in(archive)
    raise no_weights(archive.name, pickled=any(name in archive.sizes for name in PICKLED))


def shards_in(archive: Archive) -> list[str]:
    """The files that its index names. They must lie beside it."""
    places = from_json(dict[str, str], archive.json(INDEX, dict[str, Any]).get("weight_map"), "its weight_map")
    shards = sorted(set(places.values()))
    if not 0 < len(shards) <= MAX_MEMBERS or not all(re.fullmatch(r"\w[\w.-]{0,200}", name) for name in shards):
        raise ValueError(f"{INDEX} does not name the files beside it")
    return shards


def no_weights(name: str, pickled: bool) -> ChalkError:
    if pickled:
        return ChalkError(
            f"{name} has its weights only as {PICKLED[0]}, a format that can run code as it is read. "
            f"Choose a copy with {WEIGHTS}, or make one with save_pretrained in transformers."
        )
    return ChalkError(f"{name} has no {WEIGHTS}. Choose a model whose weights are in that format.")


def shapes_in(archives: Sequence[Archive]) -> dict[str, Shape]:
    return {name: shape for reader in _readers(archives[::-1]) for name, shape in reader.shapes.items()}


def check_targets(
    found: Mapping[str, Shape], targets: Mapping[str, Parameter], transposed: Collection[str] = ()
) -> None:
    """The files may hold more besides."""
    wanted = {name: weight.shape[:: -1 if name in transposed else 1] for name, weight in targets.items()}
    check_shapes({name: found[name] for name in found.keys() & wanted.keys()}, wanted)
