"""Tells which tool made a model's files, and reads them."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from chalklm.errors import ChalkError
from chalklm.files.archive import MAX_UNPACKED_BYTES, Archive, open_archive, open_loose
from chalklm.files.checkpoint import CONFIG, SMALL_JSON_BYTES, WEIGHTS, Checkpoint, checkpoint_in
from chalklm.files.foreign import gpt2, peer
from chalklm.files.foreign.peer_format import V1, V2
from chalklm.files.foreign.weights import Foreign
from chalklm.files.manifest import MANIFEST
from chalklm.models import GPT

MOST_BASES = 4


@dataclass(frozen=True)
class ModelFiles:
    """One zip, or the files of a folder by name."""

    name: str
    files: Mapping[str, Path | IO[bytes]]


@contextlib.contextmanager
def open_model(sources: Sequence[ModelFiles]) -> Iterator[Checkpoint | Foreign]:
    """Each source after the first is the base that the one before asked for with NeedsBaseError.

    A foreign model's weights must be read inside the block.
    """
    if len(sources) > 1 + MOST_BASES:
        raise ChalkError(f"{sources[0].name} rests on more than {MOST_BASES} other models. Use a whole copy of it.")
    with contextlib.ExitStack() as stack:
        archives = [_open(source, stack) for source in sources[::-1]][::-1]  # damage is laid at the last opened
        archive = archives[0]
        if MANIFEST in archive.sizes:
            yield checkpoint_in(archive)
        elif "manifest.json" in archive.sizes and CONFIG not in archive.sizes:
            raise ChalkError(f"{archive.name} is in an old format of @genai-fi/nanogpt. Open and save it there first.")
        elif CONFIG not in archive.sizes:
            raise ChalkError(f"{archive.name} has no {CONFIG}, so it is not a model. Choose a model's zip or folder.")
        elif _is_gpt2(archive.json(CONFIG, dict[str, Any], SMALL_JSON_BYTES), archive.name):
            yield gpt2.read_gpt2(archive)
        else:
            yield peer.read_peer(archives)


def files_beside(config: ModelFiles) -> list[list[list[str]]]:
    """From config.json alone: what else to download, as groups of which any one list of names will do."""
    with open_loose(config.files, config.name) as archive:
        record = archive.json(CONFIG, dict[str, Any], SMALL_JSON_BYTES)
        if not _is_gpt2(record, config.name):
            return [[[name]] for name in peer.LOOSE_FILES]
        size = 4 * sum(weight.size for weight in GPT(gpt2.gpt2_config(record, config.name)).parameters().values())
    if size > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES >> 20
        raise ChalkError(f"{config.name} needs {size >> 20:,} MB, and the limit is {limit:,}. Choose a smaller model.")
    return [[[gpt2.TOKENIZER], [gpt2.VOCABULARY, gpt2.MERGES]], [[WEIGHTS]]]


def _open(source: ModelFiles, stack: contextlib.ExitStack) -> Archive:
    if len(source.files) != 1 or source.files.keys() & {CONFIG, WEIGHTS}:
        return stack.enter_context(open_loose(source.files, source.name))
    [file] = source.files.values()
    stream = stack.enter_context(file.open("rb")) if isinstance(file, Path) else file
    return stack.enter_context(open_archive(stream, source.name))


def _is_gpt2(config: dict[str, Any], name: str) -> bool:
    """Otherwise it is the peer's."""
    if (kind := config.get("model_type")) not in ("gpt2", V1, V2):
        raise ChalkError(f"{name} is a model of type {kind!r:.40}. Choose a ChalkLM, @genai-fi/nanogpt or GPT-2 model.")
    return bool(kind == "gpt2")
