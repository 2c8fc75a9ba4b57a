"""One token for each Unicode code point of the training text."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from chalklm.errors import ChalkError
from chalklm.tokenisers.base import Ids, Tokeniser, code_points, text_tokens, to_bytes
from chalklm.tokenisers.specials import FIRST_ORDINARY


def placed(tokens: Sequence[str], new: Iterable[str]) -> list[str]:
    """The new tokens take the unused ids, then ids at the end."""
    waiting = iter(new)
    return [*(token or next(waiting, "") for token in tokens), *waiting]


class CharTokeniser(Tokeniser):
    kind = "char"

    def __init__(self, characters: Sequence[str]) -> None:
        """`characters` take the ids from 10 on. An empty string leaves its id unused."""
        self.characters = list(characters)
        ids = {ord(c): i for i, c in enumerate(self.characters, FIRST_ORDINARY) if c != ""}
        if not ids:
            raise ChalkError("There are no characters to learn from. Give some text.")
        super().__init__(map(to_bytes, self.characters))
        self._table = np.full(max(ids) + 2, -1, np.int32)  # by code point; the last is "higher"
        self._table[list(ids)] = list(ids.values())

    @classmethod
    def train(cls, texts: Iterable[str]) -> Self:
        seen: set[str] = set()
        for text in texts:
            seen.update(text)
        return cls(sorted(seen))

    def look_up(self, text: str) -> Ids:
        """Each character's id, or -1."""
        return self._table.take(code_points(text).view("<i4"), mode="clip")

    def encode(self, text: str) -> Ids:
        ids = self.look_up(text)
        if len(ids) and ids.min() < 0:
            unknown = text[int(np.argmax(ids < 0))]
            raise ChalkError(
                f"The character {unknown!r} (U+{ord(unknown):04X}) is not in this model's "
                "vocabulary. Leave it out, or train on a text that has it."
            )
        return ids

    def encode_many(self, texts: Sequence[str]) -> tuple[Ids, Ids]:
        return self.encode("".join(texts)), np.fromiter(map(len, texts), np.int32, len(texts))

    def unknown(self, text: str) -> list[str]:
        return sorted(set(text).difference(self.characters))

    def grown(self, text: str) -> Self:
        return type(self)(placed(self.characters, self.unknown(text))).framed(self.framing, self.follows_up)

    def fields(self) -> dict[str, Any]:
        return {"characters": self.characters}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return cls(text_tokens(fields["characters"]))
