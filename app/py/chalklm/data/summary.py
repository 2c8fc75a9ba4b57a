"""What is shown of a dataset once it has been read: its size, its beginning, and what was left out."""

from dataclasses import dataclass

from chalklm.data.dataset import Dataset, Source
from chalklm.data.documents import Document

EXCERPT_CHARACTERS = 1500
LISTED = 50  # documents, files or omissions in a summary


@dataclass(frozen=True)
class Passage:
    role: str | None  # None for a plain text
    text: str


@dataclass(frozen=True)
class LeftOut:
    file: str
    why: str
    count: int
    examples: list[str]


@dataclass(frozen=True)
class DataSummary:
    name: str
    documents: int
    characters: int
    first_documents: list[list[Passage]]
    files: int
    sources: list[Source]  # the first files
    left_out: list[LeftOut]  # the largest omissions
    task: str | None
    private: bool  # whether it holds other people's messages


def summarise(dataset: Dataset, name: str) -> DataSummary:
    return DataSummary(
        name=name,
        documents=len(dataset.documents),
        characters=dataset.characters,
        first_documents=_excerpt(dataset.documents),
        files=len(dataset.sources),
        sources=dataset.sources[:LISTED],
        left_out=[
            LeftOut(*what, count, dataset.examples.get(what, []))
            for what, count in dataset.left_out.most_common(LISTED)
        ],
        task=dataset.task.name if dataset.task else None,
        private=dataset.private,
    )


def _excerpt(documents: list[Document]) -> list[list[Passage]]:
    shown: list[list[Passage]] = []
    room = EXCERPT_CHARACTERS
    longest = room if len(documents) == 1 else room // 4
    for document in documents[:LISTED]:
        turns = [(None, document)] if isinstance(document, str) else document[:6]
        shown.append([Passage(role, text[:longest] + "…" * (len(text) > longest)) for role, text in turns])
        if (room := room - sum(len(passage.text) for passage in shown[-1])) <= 0:
            break
    return shown
