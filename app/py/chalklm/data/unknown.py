"""Characters for which a model has no token."""

import unicodedata
from collections.abc import Sequence

from chalklm.data.documents import Document, Turn, texts_of
from chalklm.tokenisers import Tokeniser

ALIKE = ["'’‘`´", '"”“„', "-–—", " \n\t"]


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


def known_text(text: str, tokeniser: Tokeniser) -> str:
    return str(without_unknown([text], tokeniser)[0])


def respelt(text: str, tokeniser: Tokeniser) -> str:
    return text.translate(str.maketrans(stand_ins_for(text, tokeniser)))


def stand_ins_for(text: str, tokeniser: Tokeniser) -> dict[str, str]:
    """For each character that has no token: a like mark, the other case, the letter without its accent, or nothing."""
    found = {}
    for character in tokeniser.unknown(text):
        marks = next((group for group in ALIKE if character in group), "")
        plain = "".join(part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part))
        options = [*marks, character.swapcase(), plain, plain.swapcase()]
        found[character] = next((option for option in options if not tokeniser.unknown(option)), "")
    return found
