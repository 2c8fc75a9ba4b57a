"""Takes in the text to learn from."""

from dataclasses import dataclass
from pathlib import Path, PurePath

from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.data import read_files, texts_of
from chalklm.data.reading import load_paths
from chalklm.tokenisers import Tokeniser, train_tokeniser

EXCERPT_CHARACTERS = 1200


@dataclass(frozen=True)
class File:
    name: str
    content: bytes


@dataclass(frozen=True)
class DataSummary:
    name: str
    documents: int
    characters: int
    excerpt: str


class _Tokenisers(dict[tuple[str, int], Tokeniser]):
    """Those trained on the session's text, by kind and size."""


@command
async def load(session: Session, files: list[File]) -> DataSummary:
    """If the files cannot be read, the text that was there before stays."""
    dataset = read_files([(file.name, file.content) for file in files])
    session.dataset, session.dataset_name = dataset, PurePath(files[0].name).stem if files else ""
    session.state(_Tokenisers).clear()
    excerpt = "\n".join(text[:EXCERPT_CHARACTERS] for text in texts_of(dataset.documents[:100]))
    characters = sum(map(len, texts_of(dataset.documents)))
    return DataSummary(session.dataset_name, len(dataset.documents), characters, excerpt[:EXCERPT_CHARACTERS])


async def load_files(session: Session, paths: list[Path]) -> DataSummary:
    return await load(session, [File(*file) for file in load_paths(paths)])


async def tokeniser_for(session: Session, kind: str, size: int) -> Tokeniser:
    trained = session.state(_Tokenisers)
    if (kind, size) not in trained:
        trained[kind, size] = train_tokeniser(kind, texts_of(session.need_dataset().documents), size)
    return trained[kind, size]
