"""GPT-2's byte-level BPE, with GPT-2's own ids."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from chalklm.tokenisers.base import Ids, Tokeniser, text_tokens
from chalklm.tokenisers.bpe import spell
from chalklm.tokenisers.categories import compile_unicode
from chalklm.tokenisers.described import GPT2_WORDS
from chalklm.tokenisers.merging import Merger
from chalklm.tokenisers.specials import EOS, FIRST_ORDINARY, SPECIALS, TURN_IDS

END_OF_TEXT = "<|endoftext|>"

# GPT-2's files write each byte as a visible character: itself where it can be, and otherwise one from U+0100 on.
_HIDDEN = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
BYTE_CHARACTERS = "".join(chr(0x100 + _HIDDEN.index(byte) if byte in _HIDDEN else byte) for byte in range(256))
_TO_LATIN_1 = {ord(character): byte for byte, character in enumerate(BYTE_CHARACTERS)}
_NEVER_IN_UTF_8 = 0xF5  # nor is any higher byte


def visible(piece: bytes) -> str:
    return piece.decode("latin-1").translate(BYTE_CHARACTERS)


def hidden(token: str) -> bytes:
    """The bytes that `visible` wrote."""
    return token.translate(_TO_LATIN_1).encode("latin-1", "ignore")


class GPT2Tokeniser(Tokeniser):
    """<|endoftext|> ends a text or a reply, and may be typed.

    GPT-2 has no other special, so the rest borrow the tokens of bytes that never occur in UTF-8.
    """

    kind = "gpt2"

    def __init__(self, tokens: Sequence[str], merges: Iterable[Sequence[str]]) -> None:
        """`tokens`, by id, and `merges` are written as GPT-2's files write them."""
        super().__init__(())
        self.tokens, self.merges = list(tokens), [(left, right) for left, right in merges]
        ids = {token: i for i, token in enumerate(self.tokens)}
        if END_OF_TEXT not in ids or not ids.keys() >= set(BYTE_CHARACTERS):
            raise ValueError(f"it lacks {END_OF_TEXT} or one of the 256 bytes")
        if not all(left in ids and right in ids and left + right in ids for left, right in self.merges):
            raise ValueError("a merge names a token that is not in the vocabulary")
        self._byte_ids = np.array([ids[character] for character in BYTE_CHARACTERS], np.int32)
        self.specials = self._byte_ids[_NEVER_IN_UTF_8:][: len(SPECIALS)].tolist()
        self.specials[EOS] = self.specials[TURN_IDS["assistant"][1]] = ids[END_OF_TEXT]
        self.pieces = list(map(hidden, self.tokens))
        for special in self.specials:
            self.pieces[special] = b""
        self._merger = Merger(((ids[left], ids[right], ids[left + right]) for left, right in self.merges), self._spell)

    def _spell(self, words: Sequence[str]) -> tuple[Ids, Ids]:
        spelled, lengths = spell(words)
        return self._byte_ids[spelled - FIRST_ORDINARY], lengths

    def encode(self, text: str) -> Ids:
        return self.encode_many([text])[0]

    def encode_many(self, texts: Sequence[str]) -> tuple[Ids, Ids]:
        parted, words = [text.split(END_OF_TEXT) for text in texts], compile_unicode(GPT2_WORDS).findall
        ids, lengths = self._merger.encode([words(part) for parts in parted for part in parts])
        lasts = np.cumsum([len(parts) for parts in parted], dtype=np.intp) - 1
        ends = np.cumsum(lengths)
        ids = np.insert(ids, np.delete(ends, lasts), self.specials[EOS])
        return ids, np.diff(ends[lasts] + lasts - np.arange(len(lasts)), prepend=0).astype(np.int32)

    def encode_prompt(self, text: str) -> list[int]:
        return super().encode_prompt(text) if text or self.framing != "text" else [self.specials[EOS]]

    def stop_ids(self) -> tuple[int, ...]:
        return (self.specials[EOS],)

    def label(self, token: int) -> str:
        return END_OF_TEXT if token == self.specials[EOS] else super().label(token)

    def fields(self) -> dict[str, Any]:
        return {"tokens": self.tokens, "merges": [list(merge) for merge in self.merges]}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return cls(text_tokens(fields["tokens"]), fields["merges"])
