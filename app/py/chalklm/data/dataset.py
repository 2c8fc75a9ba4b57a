"""What was read, how, and what was left out."""

import unicodedata
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from chalklm.data import limits
from chalklm.data.documents import Conversation, Document, Turn
from chalklm.data.tasks import Task
from chalklm.errors import ChalkError

# The browser's own: a file to JSON Lines, or to None if it unpacks past the limits.
ParquetReader = Callable[[bytes], Awaitable[str | None]]

EXAMPLES = 3
STRETCH = 256
MOST_ACCENTS = 30  # on one letter, as in Unicode's stream-safe text


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices. What is None is worked out from each file."""

    encoding: str | None = None
    column: str | None = None  # a name in any case, or a number from 1
    header: bool | None = None  # whether a table's first row names its columns
    lines: bool | None = None  # whether each line of a plain text is a document
    plain: bool | None = None  # whether to take a file's text as it stands, whatever its format
    assistant: str | None = None  # who in a chat export plays the assistant; with nobody, a chat is one text
    cut_licence: bool | None = None  # whether to cut a Project Gutenberg header and licence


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
    plain: bool | None = None
    speakers: list[str] = field(default_factory=list)  # of a chat, whoever says most first
    cut_licence: bool | None = None
    notes: list[str] = field(default_factory=list)  # what was guessed, and how to choose otherwise


@dataclass
class Dataset:
    documents: list[Document] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)  # (file, what and why) -> how many
    examples: dict[tuple[str, str], list[str]] = field(default_factory=dict)  # the first of each
    private: bool = False  # whether it holds other people's messages
    characters: int = 0
    task: Task | None = None  # if the documents were generated
    pairs: list[tuple[Conversation, Conversation]] = field(default_factory=list)  # a chosen answer and a rejected one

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

    def leave_out(self, source: Source, why: str, count: int = 1, example: str = "") -> None:
        if not count:
            return
        key = source.name, why
        before = self.left_out[key]
        self.left_out[key] = before + count
        if example and before < 100 and len(shown := self.examples.setdefault(key, [])) < EXAMPLES:
            shown += [short] if (short := shortened(example)) and short not in shown else []


class NothingToRead(ChalkError):
    """A file holds no text. Alone that is an error; inside a zip the file is left out."""

    def __init__(self, name: str, why: str, advice: str) -> None:
        super().__init__(f"{name} {why}. {advice}")
        self.why = why


class OtherFormat(Exception):
    """A reader has found, before keeping anything, that the text only looked like its format."""


class UnclearColumn(ChalkError):
    """The user must pick one of `columns`."""

    def __init__(self, problem: str, columns: Sequence[str]) -> None:
        self.problem, self.columns = problem, list(columns)
        super().__init__(self.advise("Choose one"))

    def advise(self, way: str) -> str:
        shown = ", ".join(repr(name[:40]) for name in self.columns[:12]) + ", …" * (len(self.columns) > 12)
        return f"{self.problem}. {way}: {shown}."


def shortened(text: str, most: int = 100) -> str:
    """On one line, with nothing in it that a terminal would act on."""
    line = "".join(filter(str.isprintable, " ".join(text[: 4 * most].split())))
    return line[:most] + "…" * (len(line) > most)


def tidy(text: str) -> str:
    """One spelling for line ends and for accents, whichever system saved the text."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if unicodedata.is_normalized("NFC", text):
        return text
    # Sorting a letter's accents takes time in the square of their number, so the text goes a stretch at a time.
    parts, start = [], 0
    while start < len(text):
        end = start + STRETCH
        while end < min(len(text), start + STRETCH + MOST_ACCENTS) and _joins_backwards(text[end]):
            end += 1
        parts.append(unicodedata.normalize("NFC", text[start:end]))
        start = end
    return "".join(parts)


def _joins_backwards(character: str) -> bool:
    """A mark, or the vowel or last consonant of a Korean syllable."""
    return unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"


def tidy_document(document: Document) -> Document:
    return tidy(document) if isinstance(document, str) else tidy_turns(document)


def tidy_turns(turns: Conversation) -> Conversation:
    return tuple(Turn(role, tidy(content)) for role, content in turns)
