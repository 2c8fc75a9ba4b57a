"""Finds where a text repeats the training text word for word."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from chalklm.graph import Array
from chalklm.tokenisers import Tokeniser
from chalklm.tokenisers.specials import BOS, EOS

AROUND = 60  # tokens of the training text on each side of a copy
_CHUNK = 1 << 20


@dataclass(frozen=True)
class Passage:
    text: str
    source: tuple[str, str] | None = None  # if it is a copy: what stands before and after it in the training text


def _spelt(ids: Iterable[int]) -> str:
    return "".join(map(chr, ids))


class TrainingText:
    """Each token is held as one character, so that Python's own search for strings does the work."""

    def __init__(self, tokens: Array, tokeniser: Tokeniser) -> None:
        self.tokeniser = tokeniser
        chunks = (tokens[start : start + _CHUNK].astype("<u4") for start in range(0, len(tokens), _CHUNK))
        self._all = "".join(chunk.tobytes().decode("utf-32-le", "surrogatepass") for chunk in chunks)

    async def mark(self, text: str, shortest: int) -> list[Passage]:
        """The text in pieces. A copy is a whole document, or `shortest` characters and more, taken from the left."""
        unknown = "".join(self.tokeniser.unknown(text))  # such as the line breaks between names
        passages = []
        for n, piece in enumerate(re.split(f"([{re.escape(unknown)}]+)", text) if unknown else [text]):
            passages += [Passage(piece)] if n % 2 else await self._mark(piece, shortest)
        return [passage for passage in passages if passage.text]

    async def _mark(self, text: str, shortest: int) -> list[Passage]:
        tokeniser = self.tokeniser
        ids: list[int] = tokeniser.encode(text).tolist()
        document = _spelt([tokeniser.specials[BOS], *ids, tokeniser.specials[EOS]])
        if tokeniser.framing == "documents" and document in self._all:
            return [Passage(text, ("", ""))]
        stream, spelt = tokeniser.stream(), _spelt(ids)
        pieces = [stream.push([token]) for token in ids]  # a character belongs to the token that completes it
        passages, told, start = [], 0, 0
        while start < len(ids):
            end, length = start, 0
            while length < shortest and end < len(ids):
                end, length = end + 1, length + len(pieces[end])
            if length < shortest or (place := self._all.find(spelt[start:end])) < 0:
                start += 1
                if len(self._all) > _CHUNK or start % 256 == 0:
                    await asyncio.sleep(0)
                continue
            while end < len(ids) and (longer := self._all.find(spelt[start : end + 1], place)) >= 0:
                end, place = end + 1, longer
            source = self._text(place - AROUND, place), self._text(place + end - start, place + end - start + AROUND)
            passages += [Passage("".join(pieces[told:start])), Passage("".join(pieces[start:end]), source)]
            told = start = end
        return [*passages, Passage("".join(pieces[told:]))]

    def _text(self, start: int, end: int) -> str:
        return self.tokeniser.decode(map(ord, self._all[max(start, 0) : end])).strip("\ufffd")


def excerpt(tokens: Array, tokeniser: Tokeniser, characters: int, seed: int) -> str:
    """From a random place, beginning with a whole word."""
    start = int(np.random.RandomState(seed % 2**32).randint(max(len(tokens) - 2 * characters, 1)))
    ids = tokens[start : start + 2 * characters + 64]
    parts = np.split(ids, np.flatnonzero(np.isin(ids, tokeniser.specials)))
    text = "\n".join(filter(None, (tokeniser.decode(part.tolist()) for part in parts))).strip("\ufffd")
    cut = next((n + 1 for n, character in enumerate(text[:32]) if character.isspace()), 0) if start else 0
    return text[cut:].lstrip()[:characters]
