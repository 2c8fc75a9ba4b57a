"""Characters for which a model has no token."""

from collections.abc import Sequence

from chalklm.data.documents import Document, Turn, texts_of
from chalklm.tokenisers import Tokeniser


def unknown_characters(documents: Sequence[Document], tokeniser: Tokeniser) -> list[str]:
    characters: set[str] = set()
    for text in texts_of(documents):
        characters.update(text)
    return tokeniser.unknown("".join(characters))


def without_unknown(documents: Sequence[Document], tokeniser: Tokeniser) -> list[Document]:
    dropped = dict.fromkeys(map(ord, unknown_characters(documents, tokeniser)))
    if not dropped:
        return list(documents)
    return [
        each.translate(dropped)
        if isinstance(each, str)
        else tuple(Turn(role, content.translate(dropped)) for role, content in each)
        for each in documents
    ]
