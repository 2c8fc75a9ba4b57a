"""LoRA adapters as two members of a zip: in a checkpoint, or in a small file of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any, Self

from chalklm.errors import ChalkError
from chalklm.files.archive import Archive, open_archive
from chalklm.files.contents import finite
from chalklm.files.manifest import MANIFEST, Format
from chalklm.files.members import Members
from chalklm.graph import Array, Shape
from chalklm.models import LanguageModel

FORMAT = Format("adapter", version=1)
LIST, WEIGHTS = "adapters.json", "adapters.safetensors"
ADAPTER_MEMBERS = LIST, WEIGHTS


@dataclass(frozen=True)
class Entry:
    name: str
    rank: int
    alpha: float
    covers: list[str]
    attached: bool


@dataclass(frozen=True)
class SavedAdapter:
    entry: Entry
    weights: dict[str, Array]

    @classmethod
    async def of(cls, model: LanguageModel, name: str) -> Self:
        adapter = model.adapters.find(name)
        entry = Entry(name, adapter.rank, adapter.alpha, list(adapter.pairs), adapter is model.adapters.active)
        return cls(entry, await adapter.read_weights())

    def add_to(self, model: LanguageModel, name: str | None = None) -> None:
        entry, name = self.entry, name or self.entry.name
        model.adapters.create(name, entry.rank, entry.alpha, entry.covers).write_weights(self.weights)
        if entry.attached:
            model.adapters.attach(name)


def adapter_members(adapters: Sequence[SavedAdapter]) -> tuple[dict[str, Any], dict[str, dict[str, Array]]]:
    """The JSON member and the safetensors member, or neither if there are no adapters."""
    weights = {f"{n}/{name}": array for n, saved in enumerate(adapters) for name, array in saved.weights.items()}
    return ({LIST: [saved.entry for saved in adapters]}, {WEIGHTS: weights}) if adapters else ({}, {})


def read_adapters(archive: Archive, shapes: dict[str, Shape]) -> list[SavedAdapter]:
    """For a model whose weights have these shapes. The fit is checked before a tensor is read."""
    if LIST not in archive.sizes:
        return []
    entries, tensors = archive.json(LIST, list[Entry]), archive.tensors(WEIGHTS)
    wanted: dict[str, Shape] = {}
    for n, entry in enumerate(entries):
        for name in entry.covers:
            shape = shapes.get(name, ())
            wanted |= {f"{n}/{name}.A": (*shape[:1], entry.rank), f"{n}/{name}.B": (entry.rank, *shape[1:])}
    found = tensors.shapes
    for name in sorted(found.keys() | wanted.keys()):
        if found.get(name) != wanted.get(name) or len(found[name]) != 2:
            raise ChalkError(
                f"The adapter in {archive.name} was made for another model: its {name.partition('/')[2]!r:.60} does "
                "not fit. Open the model that it was trained on."
            )
    adapters = [SavedAdapter(entry, {}) for entry in entries]
    for name, array in tensors:
        number, _, part = name.partition("/")
        adapters[int(number)].weights[part] = finite(name, array)
    return adapters


def write_adapter(stream: IO[bytes], adapter: SavedAdapter) -> None:
    records, tensors = adapter_members([adapter])
    Members({MANIFEST: FORMAT.manifest(name=adapter.entry.name)} | records, tensors).write_zip(stream)


def read_adapter(stream: IO[bytes], name: str, model: LanguageModel) -> SavedAdapter:
    """`name` is what an error calls the file."""
    with open_archive(stream, name) as archive:
        FORMAT.read_manifest(archive)
        adapters = read_adapters(archive, {weight: p.shape for weight, p in model.parameters().items()})
        if len(adapters) != 1:
            raise ValueError(f"it lists {len(adapters)} adapters, not one")
        return adapters[0]
