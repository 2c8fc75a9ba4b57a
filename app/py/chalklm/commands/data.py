"""Takes in the text to learn from, and keeps its tokeniser and tokens."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.commands.work import run_job, turn
from chalklm.data import Dataset, Document, limits, texts_of
from chalklm.data.corpus import Encoded
from chalklm.data.dataset import ReadOptions, Source, UnclearColumn
from chalklm.data.reading import load_paths, reading_files
from chalklm.data.summary import DataSummary, summarise
from chalklm.data.tasks import make_task
from chalklm.errors import ChalkError
from chalklm.tokenisers import CharTokeniser, Tokeniser
from chalklm.tokenisers.training import training_tokeniser


@dataclass(frozen=True)
class File:
    name: str
    content: bytes


@event
@dataclass(frozen=True)
class ColumnWanted:
    """Comes before the refusal of a file whose column the user must choose."""

    columns: list[str]


@dataclass
class _Derived:
    """What has been worked out from one dataset."""

    dataset: Dataset | None = None
    tokenisers: dict[tuple[str, int], Tokeniser] = field(default_factory=dict)
    encoded: Encoded | None = None  # the latest alone, as it is large


@command
async def load(session: Session, files: list[File], options: ReadOptions | None = None) -> DataSummary:
    """If the files cannot be read, or the reading is cancelled, the text that was there before stays."""
    if not files:
        raise ChalkError("No file was given. Choose a file with some text in it.")
    read_parquet = partial(_read_parquet, session.host) if session.host else None
    job = reading_files([(file.name, file.content) for file in files], options or ReadOptions(), read_parquet)
    async with turn(session):
        try:
            dataset = await run_job(session, job)
        except UnclearColumn as error:
            session.emit(ColumnWanted(error.columns))
            raise ChalkError(error.advise("Choose one" if session.host else "Name one with --column")) from error
        return _take(session, dataset, PurePath(files[0].name).stem)


async def load_files(session: Session, paths: list[Path], options: ReadOptions | None = None) -> DataSummary:
    return await load(session, [File(*file) for file in load_paths(paths)], options)


@command
async def load_task(session: Session, name: str) -> DataSummary:
    task = make_task(name)
    async with turn(session):
        return _take(session, Dataset(list(task.documents), characters=sum(map(len, task.documents)), task=task), name)


def load_documents(session: Session, documents: list[Document], name: str) -> DataSummary:
    dataset, source = Dataset(), Source(name)
    for document in documents:
        dataset.add(source, document)
    return _take(session, dataset, name)


async def set_validation(
    session: Session, validation: float | Path | list[Document], options: ReadOptions | None = None
) -> None:
    """Of the text that has just been loaded: a share of it, or a file or documents of its own."""
    if isinstance(validation, Path):
        await load_files(other := Session(), [validation], options)
        validation = other.need_dataset().documents
    session.validation = validation


async def tokeniser_for(session: Session, kind: str, size: int) -> Tokeniser:
    async with turn(session):
        return await _tokeniser(session, kind, size)


async def encoded_for(session: Session, kind: str, size: int) -> Encoded:
    async with turn(session):
        tokeniser, derived = await _tokeniser(session, kind, size), _derived(session)
        if derived.encoded is None or derived.encoded.tokeniser is not tokeniser:
            derived.encoded = None
            derived.encoded = await run_job(session, session.need_text().encoding(tokeniser))
        return derived.encoded


async def _tokeniser(session: Session, kind: str, size: int) -> Tokeniser:
    dataset, trained = session.need_dataset(), _derived(session).tokenisers
    kind = CharTokeniser.kind if dataset.task else kind  # a merge could span a question and its answer
    key = kind, 0 if kind == CharTokeniser.kind else size
    if key not in trained:
        own = session.validation if isinstance(session.validation, list) else []
        trained[key] = await run_job(session, training_tokeniser(kind, list(texts_of(dataset.documents + own)), size))
    return trained[key]


def _derived(session: Session) -> _Derived:
    derived = session.state(_Derived)
    if derived.dataset is not session.dataset:
        derived.dataset, derived.tokenisers, derived.encoded = session.dataset, {}, None
    return derived


def _take(session: Session, dataset: Dataset, name: str) -> DataSummary:
    session.dataset, session.dataset_name, session.validation = dataset, name, 0.1
    _derived(session)  # lets go of the text before
    return summarise(dataset, name)


async def _read_parquet(host: Any, content: bytes) -> str | None:
    from pyodide.ffi import to_js

    try:
        library = await host.module("parquet.mjs")
    except Exception as error:
        raise ChalkError("The Parquet library could not be fetched. Check the connection and retry.") from error
    lines: str | None = await library.toJsonLines(to_js(content), limits.MAX_BYTES, limits.MAX_DOCUMENTS)
    return lines
