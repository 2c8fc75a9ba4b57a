"""LoRA adapters as two members of a zip: in a checkpoint, or in a small file of their own."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any, Self

from chalklm.errors import ChalkError
from chalklm.files.archive import Archive
from chalklm.files.contents import check_vocabulary, finite
from chalklm.files.manifest import MANIFEST, Format, Manifest
from chalklm.files.members import Members
from chalklm.graph import Array, Shape
from chalklm.models import LanguageModel
from chalklm.models.copying import for_vocabulary
from chalklm.ops import read_all
from chalklm.tokenisers import Tokeniser, tokeniser_from_json
from chalklm.tokenisers.stored import tokeniser_to_json

FORMAT = Format("adapter", version=1)
LIST, WEIGHTS, TOKENISERS = "adapters.json", "adapters.safetensors", "adapter-tokenisers.json"
ADAPTER_MEMBERS = LIST, WEIGHTS, TOKENISERS
LARGEST_SUMMED = 1 << 20  # numbers in a weight that counts towards a model's checksum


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
    tokeniser: Tokeniser | None = None  # that it was trained with; None is the model's own

    @classmethod
    async def of(cls, model: LanguageModel, name: str) -> Self:
        adapter = model.adapters.find(name)
        entry = Entry(name, adapter.rank, adapter.alpha, list(adapter.pairs), adapter is model.adapters.active)
        return cls(
            entry, await adapter.read_weights(), adapter.tokeniser if isinstance(adapter.tokeniser, Tokeniser) else None
        )

    def add_to(self, model: LanguageModel, name: str | None = None) -> None:
        entry, name = self.entry, name or self.entry.name
        adapter = model.adapters.create(name, entry.rank, entry.alpha, entry.covers)
        adapter.write_padded(self.weights)
        adapter.tokeniser = self.tokeniser
        if entry.attached:
            model.adapters.attach(name)


def adapter_members(
    adapters: Sequence[SavedAdapter], beside: Tokeniser | None = None
) -> tuple[dict[str, Any], dict[str, dict[str, Array]]]:
    """The JSON members and the safetensors member, or none if there are no adapters."""
    weights = {f"{n}/{name}": array for n, saved in enumerate(adapters) for name, array in saved.weights.items()}
    records: dict[str, Any] = {LIST: [saved.entry for saved in adapters]}
    if any(saved.tokeniser for saved in adapters):
        records[TOKENISERS] = [saved.tokeniser and tokeniser_to_json(saved.tokeniser, beside) for saved in adapters]
    return (records, {WEIGHTS: weights}) if adapters else ({}, {})


def read_adapters(
    archive: Archive, shapes: dict[str, Shape], vocab_size: int, beside: Tokeniser | None = None
) -> list[SavedAdapter]:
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
    stored = archive.json(TOKENISERS, list[Any]) if TOKENISERS in archive.sizes else [None] * len(entries)
    tokenisers = [None if each is None else tokeniser_from_json(each, beside) for each in stored]
    check_vocabulary(max((each.size for each in tokenisers if each), default=0), vocab_size)
    adapters = [SavedAdapter(entry, {}, tokeniser) for entry, tokeniser in zip(entries, tokenisers, strict=True)]
    for name, array in tensors:
        number, _, part = name.partition("/")
        adapters[int(number)].weights[part] = finite(name, array)
    return adapters


async def checksum(model: LanguageModel) -> str:
    """Of the first numbers of its weights, which neither an adapter nor a larger vocabulary changes."""
    weights = await read_all(x for x in model.parameters().values() if x.size <= LARGEST_SUMMED and x.role == "hidden")
    return f"{zlib.crc32(b''.join(x.flat[:4].tobytes() for x in weights)):08x}"


async def write_adapter(stream: IO[bytes], model: LanguageModel, name: str, private: bool = False) -> None:
    records, tensors = adapter_members([await SavedAdapter.of(model, name)])
    manifest = FORMAT.manifest(
        private=private, name=name, base=await checksum(model), vocab_size=model.config.vocab_size
    )
    Members({MANIFEST: manifest} | records, tensors).write_zip(stream)


def read_adapter(archive: Archive, model: LanguageModel, base: Tokeniser) -> tuple[SavedAdapter, Manifest]:
    """The model may have to grow to the manifest's vocabulary to hold it."""
    manifest = FORMAT.read_manifest(archive)
    grows = manifest.vocab_size not in (0, model.config.vocab_size)
    like = for_vocabulary(model, manifest.vocab_size) if grows else model
    shapes = {name: weight.shape for name, weight in like.parameters().items()}
    adapters = read_adapters(archive, shapes, like.config.vocab_size)
    if len(adapters) != 1:
        raise ValueError(f"it lists {len(adapters)} adapters, not one")
    check_tokens(archive.name, base, adapters[0].tokeniser or base)
    return adapters[0], manifest


def check_tokens(name: str, base: Tokeniser, trained_with: Tokeniser) -> None:
    if any(ours and ours != theirs for ours, theirs in zip(base.pieces, trained_with.pieces, strict=False)):
        raise ChalkError(
            f"The adapter in {name} was made for another model, with other tokens. Open the one that it was made for."
        )
