"""Tells which tool made a model's files, and reads them."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from chalklm.errors import ChalkError
from chalklm.files.archive import Archive, open_archive, open_loose
from chalklm.files.checkpoint import CONFIG, SMALL_JSON_BYTES, WEIGHTS, Checkpoint, checkpoint_in
from chalklm.files.foreign import gpt2, llama, peer, reopening
from chalklm.files.foreign.peer_format import V1, V2
from chalklm.files.foreign.weights import Foreign
from chalklm.files.manifest import MANIFEST
from chalklm.models import GPTConfig

MOST_BASES = 4


@dataclass(frozen=True)
class Reader:
    config: Callable[[dict[str, Any], str], GPTConfig]  # from config.json and the model's name
    read: Callable[[Archive], Foreign]


# By the model_type that `transformers` writes.
READERS = {
    "gpt2": Reader(gpt2.gpt2_config, gpt2.read_gpt2),
    **dict.fromkeys(llama.TYPES, Reader(llama.llama_config, llama.read_llama)),
    **dict.fromkeys(reopening.TYPES, Reader(reopening.exported_config, reopening.read_exported)),
}


@dataclass(frozen=True)
class ModelFiles:
    """One zip, or the files of a folder by name."""

    name: str
    files: Mapping[str, Path | IO[bytes]]


def files_at(path: Path) -> ModelFiles:
    if path.is_dir():
        return ModelFiles(path.resolve().name, {file.name: file for file in path.iterdir() if file.is_file()})
    return ModelFiles(path.name, {path.name: path})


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
        elif reader := reader_for(archive.json(CONFIG, dict[str, Any], SMALL_JSON_BYTES), archive.name):
            yield reader.read(archive)
        else:
            yield peer.read_peer(archives)


def _open(source: ModelFiles, stack: contextlib.ExitStack) -> Archive:
    if len(source.files) != 1 or source.files.keys() & {CONFIG, WEIGHTS}:
        return stack.enter_context(open_loose(source.files, source.name))
    [file] = source.files.values()
    stream = stack.enter_context(file.open("rb")) if isinstance(file, Path) else file
    return stack.enter_context(open_archive(stream, source.name))


def reader_for(config: dict[str, Any], name: str) -> Reader | None:
    """None if the model is the peer's."""
    if (kind := config.get("model_type")) not in (*READERS, V1, V2):
        raise ChalkError(
            f"{name} is a model of type {kind!r:.40}. "
            "Choose a ChalkLM, @genai-fi/nanogpt, GPT-2, Llama, SmolLM2, Qwen2 or Qwen3 model."
        )
    return READERS.get(kind)
