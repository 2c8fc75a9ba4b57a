"""What was read, how, and what was left out."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from chalklm.data import limits
from chalklm.data.documents import Document, Turn
from chalklm.data.tasks import Task
from chalklm.errors import ChalkError


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices. What is None is worked out from each file."""

    encoding: str | None = None
    column: str | None = None  # a name in any case, or a number from 1
    header: bool | None = None  # whether a table's first row names its columns
    lines: bool | None = None  # whether each line of a plain text is a document


@dataclass
class Source:
    """One file, and the choices that it was read with. What does not apply to its format is None."""

    name: str
    format: str = "text"
    documents: int = 0
    encoding: str | None = None
    column: str | None = None
    columns: list[str] = field(default_factory=list)
    header: bool | None = None
    lines: bool | None = None


@dataclass
class Dataset:
    documents: list[Document] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)  # (file, what and why) -> how many
    characters: int = 0
    task: Task | None = None  # if the documents were generated

    def add(self, source: Source, document: Document) -> None:
        if isinstance(document, str):
            self.characters += len(document)
        else:
            self.characters += sum(len(turn.content) for turn in document)
        self.documents.append(document)
        source.documents += 1
        self.check_size(source)

    def check_size(self, source: Source) -> None:
        limits.refuse_oversize(source.name, self.characters)
        if len(self.documents) > limits.MAX_DOCUMENTS:
            raise ChalkError(
                f"{source.name} brings the data past the limit of {limits.MAX_DOCUMENTS:,} documents. "
                "Use a part of it, or read it as one whole text."
            )

    def leave_out(self, source: Source, why: str, count: int = 1) -> None:
        if count:
            self.left_out[source.name, why] += count


class NothingToRead(ChalkError):
    """A file holds no text. Alone that is an error; inside a zip the file is left out."""

    def __init__(self, name: str, why: str, advice: str) -> None:
        super().__init__(f"{name} {why}. {advice}")
        self.why = why


class UnclearColumn(ChalkError):
    """The user must pick one of `columns`."""

    def __init__(self, problem: str, columns: Sequence[str]) -> None:
        self.problem, self.columns = problem, list(columns)
        super().__init__(self.advise("Choose one"))

    def advise(self, way: str) -> str:
        shown = ", ".join(repr(name[:40]) for name in self.columns[:12]) + ", …" * (len(self.columns) > 12)
        return f"{self.problem}. {way}: {shown}."


def tidy(text: str) -> str:
    """One spelling for line ends and for accents, whichever system saved the text."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def tidy_document(document: Document) -> Document:
    if isinstance(document, str):
        return tidy(document)
    return tuple(Turn(role, tidy(content)) for role, content in document)
