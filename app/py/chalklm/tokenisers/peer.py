"""The tokenisers of @genai-fi/nanogpt. As there, a character that they do not know becomes the unknown token."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from chalklm.tokenisers.base import Ids, Tokeniser, code_points, text_tokens, to_bytes
from chalklm.tokenisers.categories import category_ranges
from chalklm.tokenisers.characters import CharTokeniser, placed
from chalklm.tokenisers.merging import Merger
from chalklm.tokenisers.specials import FIRST_ORDINARY, UNKNOWN

_BLANKS = r"\t-\r\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"  # JavaScript's \s, less the space


def word_pattern(signs: str) -> str:
    """A run of one sign or blank is a word. A space begins a word, but of several all but the last end one."""
    alone = signs + _BLANKS
    return rf"([{alone}])\1*|(?: (?! )|[^{alone} ])[^{alone} ]*(?: (?= ))*|(?: (?= ))+"


@functools.cache
def _words() -> re.Pattern[str]:
    return re.compile(word_pattern(category_ranges("PS")))


class PeerCharTokeniser(CharTokeniser):
    kind = "genai-char"

    def encode(self, text: str) -> Ids:
        ids = self.look_up(text)
        units = np.where((ids < 0) & (code_points(text) > 0xFFFF), 2, 1)  # JavaScript counts UTF-16 units
        return np.repeat(np.where(ids < 0, np.int32(UNKNOWN), ids), units)

    encode_many = Tokeniser.encode_many


class PeerBPETokeniser(Tokeniser):
    """BPE on code points."""

    kind = "genai-bpe"

    def __init__(self, tokens: Sequence[str], merges: Iterable[Sequence[str]]) -> None:
        """`tokens` take the ids from 10 on."""
        self.tokens, self.merges = list(tokens), [(left, right) for left, right in merges]
        super().__init__(map(to_bytes, self.tokens))
        self._ids = ids = {token: i for i, token in enumerate(self.tokens, FIRST_ORDINARY) if token}
        if not all(left in ids and right in ids and left + right in ids for left, right in self.merges):
            raise ValueError("a merge names a token that is not in the vocabulary")
        self._merger = Merger(((ids[left], ids[right], ids[left + right]) for left, right in self.merges), self._spell)

    def _spell(self, words: Sequence[str]) -> tuple[Ids, Ids]:
        ids = [self._ids.get(character, UNKNOWN) for character in "".join(words)]
        return np.array(ids, np.int32), np.fromiter(map(len, words), np.int32, len(words))

    def encode(self, text: str) -> Ids:
        return self.encode_many([text])[0]

    def encode_many(self, texts: Sequence[str]) -> tuple[Ids, Ids]:
        return self._merger.encode([[word[0] for word in _words().finditer(text)] for text in texts])

    def unknown(self, text: str) -> list[str]:
        return sorted(set(text).difference(self._ids))

    def grown(self, text: str) -> Self:
        return type(self)(placed(self.tokens, self.unknown(text)), self.merges).framed(self.framing, self.follows_up)

    def fields(self) -> dict[str, Any]:
        return {"tokens": self.tokens, "merges": [list(merge) for merge in self.merges]}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return cls(text_tokens(fields["tokens"]), fields["merges"])
