"""A document is a text or a conversation."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from chalklm.tokenisers.specials import Role


class Turn(NamedTuple):
    role: Role
    content: str


Conversation = tuple[Turn, ...]
Document = str | Conversation


def texts_of(documents: Iterable[Document]) -> Iterator[str]:
    """Every stretch of text that a tokeniser will meet."""
    for document in documents:
        if isinstance(document, str):
            yield document
        else:
            yield from (turn.content for turn in document)


def teaches(document: Document) -> bool:
    """A model learns from all of a text, but only from the answers of a conversation."""
    return isinstance(document, str) or any(role == "assistant" and content.strip() for role, content in document)


def document_to_json(document: Document) -> dict[str, Any]:
    if isinstance(document, str):
        return {"text": document}
    return {"messages": [turn._asdict() for turn in document]}
