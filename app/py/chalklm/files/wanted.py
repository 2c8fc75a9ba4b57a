"""Decides which of a model's files to download, so that one that cannot be opened costs no large download.

The page and the command line both ask `wanted`, fetch what it names, and ask again, until it names the weights.
"""

import io
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from chalklm.backends import Backend
from chalklm.files.archive import Archive, open_loose
from chalklm.files.checkpoint import CONFIG, SMALL_JSON_BYTES, WEIGHTS
from chalklm.files.foreign import peer
from chalklm.files.foreign import tokeniser_files as tokens
from chalklm.files.foreign.weights import INDEX, PICKLED, no_weights, shards_in
from chalklm.files.opening import reader_for
from chalklm.files.packing import Bits, check_room, storage_for
from chalklm.graph import Storage
from chalklm.models import make_model

HEAD_BYTES = 1 << 20  # a real model's header is a tenth of this
_BESIDE = tokens.TOKENIZER, tokens.SETTINGS, tokens.GENERATION, tokens.TEMPLATE, tokens.SPECIAL_TOKENS
_SLOW = tokens.VOCABULARY, tokens.MERGES, tokens.ADDED_TOKENS
_STORAGE: dict[str, Storage] = {"bfloat16": "bf16", "float16": "f16"}


@dataclass(frozen=True)
class Wanted:
    files: list[str] = field(default_factory=list)  # small ones, which may be absent
    heads: list[str] = field(default_factory=list)  # of these, the size and the first HEAD_BYTES
    weights: list[str] | None = None  # the large files, once all else is sound. Nothing more is wanted then
    memory: int = 0  # about what the model will take, if that is known
    room: int = 0  # and what the device offers


def wanted(
    name: str,
    files: Mapping[str, Path | IO[bytes]],
    sizes: Mapping[str, int],
    absent: Collection[str],
    bits: Bits = None,
    backend: Backend | None = None,
) -> Wanted:
    """`files` has config.json and what has come since. Those that are only heads are in `sizes`, with 0 for unknown."""

    def untried(*names: str) -> list[str]:
        return [each for each in names if each not in files and each not in absent]

    with open_loose(files, name) as archive:
        record = archive.json(CONFIG, dict[str, Any], SMALL_JSON_BYTES)
        if not (reader := reader_for(record, name)):
            return Wanted(weights=list(peer.LOOSE_FILES))
        model = make_model(reader.config(record, name))
        dtype = _STORAGE.get(str(record.get("dtype") or record.get("torch_dtype")), "f32")
        for weight in model.parameters().values():
            weight.reserve(storage_for(weight.ndim, dtype, bits))
        memory = check_room(name, model, backend)
        small = untried(*_BESIDE, *_SLOW * (tokens.TOKENIZER in absent), *[INDEX] * (WEIGHTS in absent))
        shards = shards_in(archive) if INDEX in files else [] if WEIGHTS in absent else [WEIGHTS]
        heads = untried(*shards, *PICKLED * (INDEX in absent))
        if small or heads:
            return Wanted(small, heads)
        if not shards:
            raise no_weights(name, pickled=any(each in files for each in PICKLED))
        for shard in shards:
            archive.require(shard)
        if all(_holds_header(archive, shard, sizes[shard]) for shard in sizes):
            whole = Archive(name, archive.sizes | dict(sizes), lambda member: io.BytesIO(archive.read(member)))
            found = reader.read(whole)
            found.reserve(bits)
            memory = check_room(name, found.model, backend)
    return Wanted(weights=list(sizes), memory=memory, room=backend.memory_limit if backend else 0)


def _holds_header(archive: Archive, member: str, size: int) -> bool:
    """Or else enough to show that the header is damaged."""
    length = int.from_bytes(archive.read(member)[:8], "little")
    return bool(size) and not archive.sizes[member] < 8 + length <= size
