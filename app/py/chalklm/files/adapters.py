"""LoRA adapters as two members of a zip: in a checkpoint, or in a small file of their own."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any, Self

import numpy as np

from chalklm.errors import ChalkError
from chalklm.files.archive import Archive, open_archive
from chalklm.files.safetensors import write_safetensors
from chalklm.graph import Array, Shape
from chalklm.models import LanguageModel
from chalklm.records import from_json, to_json

FORMAT, VERSION = "chalklm-adapter", 1
MANIFEST, LIST, WEIGHTS = "chalklm.json", "adapters.json", "adapters.safetensors"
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
    found = {name: tuple(tensor.shape) for name, tensor in tensors.entries.items()}
    for name in sorted(found.keys() | wanted.keys()):
        if found.get(name) != wanted.get(name):
            raise ChalkError(
                f"The adapter in {archive.name} was made for another model: its {name.partition('/')[2]!r:.60} does "
                "not fit. Open the model that it was trained on."
            )
    adapters = [SavedAdapter(entry, {}) for entry in entries]
    for name, array in tensors:
        if not np.isfinite(array).all():
            raise ValueError(f"{name!r:.60} in {WEIGHTS} holds values that are not numbers")
        number, _, part = name.partition("/")
        adapters[int(number)].weights[part] = array.astype(np.float32, copy=False)
    return adapters


def write_adapter(stream: IO[bytes], adapter: SavedAdapter) -> None:
    records, tensors = adapter_members([adapter])
    with zipfile.ZipFile(stream, "w") as archive:
        for name, record in ({MANIFEST: {"format": FORMAT, "version": VERSION}} | records).items():
            archive.writestr(zipfile.ZipInfo(name), json.dumps(to_json(record)))
        with archive.open(zipfile.ZipInfo(WEIGHTS), "w") as member:
            write_safetensors(member, tensors[WEIGHTS])


def read_adapter(stream: IO[bytes], name: str, model: LanguageModel) -> SavedAdapter:
    """`name` is what an error calls the file."""
    with open_archive(stream, name) as archive:
        manifest = archive.json(MANIFEST, dict[str, Any]) if MANIFEST in archive.sizes else {}
        if manifest.get("format") != FORMAT:
            raise ChalkError(f"{name} is not a ChalkLM adapter. Choose a file in which an adapter was saved alone.")
        if from_json(int, manifest.get("version"), "its version") > VERSION:
            raise ChalkError(f"{name} was saved by a newer ChalkLM. Upgrade to open it.")
        adapters = read_adapters(archive, {weight: p.shape for weight, p in model.parameters().items()})
        if len(adapters) != 1:
            raise ValueError(f"it lists {len(adapters)} adapters, not one")
        return adapters[0]
