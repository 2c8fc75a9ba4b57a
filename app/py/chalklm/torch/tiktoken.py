"""What `import tiktoken` gives: GPT-2's encoding, by our own tokeniser.

gpt2_merges.txt.gz is the list of merges that OpenAI released with GPT-2, under the MIT licence. The ids follow from it.
"""

from __future__ import annotations

import functools
import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from chalklm.tokenisers.gpt2 import BYTE_CHARACTERS, END_OF_TEXT, GPT2Tokeniser
from chalklm.torch.errors import NotCoveredError, missing_from

__version__ = "0.12.0+chalklm"
__getattr__ = missing_from("tiktoken")


class Encoding:
    n_vocab, max_token_value, eot_token = 50257, 50256, 50256
    special_tokens_set = frozenset([END_OF_TEXT])

    def __init__(self, name: str) -> None:
        lines = gzip.decompress(Path(__file__).with_name("gpt2_merges.txt.gz").read_bytes()).decode().splitlines()
        merges = [line.split(" ") for line in lines]
        self.name, self._tokens = name, [*sorted(BYTE_CHARACTERS), *map("".join, merges), END_OF_TEXT]
        self._tokeniser = GPT2Tokeniser(self._tokens, merges)

    def encode(self, text: str, *, allowed_special: Any = frozenset(), disallowed_special: Any = "all") -> list[int]:
        if allowed_special == "all" or END_OF_TEXT in allowed_special:
            return list(self._tokeniser.encode(text).tolist())
        if END_OF_TEXT in text and (disallowed_special == "all" or END_OF_TEXT in disallowed_special):
            raise ValueError(
                f"Encountered text corresponding to disallowed special token {END_OF_TEXT!r}. "
                f"Pass allowed_special={{{END_OF_TEXT!r}}} to encode it, or disallowed_special=() to read it as text."
            )
        return self.encode_ordinary(text)

    def encode_ordinary(self, text: str) -> list[int]:
        # A word always ends after the mark's "<|", so cutting there changes no token.
        parts = text.split(END_OF_TEXT)
        cut = [END_OF_TEXT[2:] * (n > 0) + part + "<|" * (n < len(parts) - 1) for n, part in enumerate(parts)]
        return list(self._tokeniser.encode_many(cut)[0].tolist())

    def encode_batch(self, text: Iterable[str], **options: Any) -> list[list[int]]:
        return [self.encode(each, **options) for each in text]

    def encode_ordinary_batch(self, text: Iterable[str]) -> list[list[int]]:
        return list(map(self.encode_ordinary, text))

    def decode_single_token_bytes(self, token: int) -> bytes:
        if not 0 <= token < self.n_vocab:
            raise KeyError(f"Invalid token for decoding: {token}")
        return bytes(map(BYTE_CHARACTERS.index, self._tokens[token]))

    def decode_bytes(self, tokens: Iterable[int]) -> bytes:
        return b"".join(map(self.decode_single_token_bytes, tokens))

    def decode(self, tokens: Iterable[int], errors: str = "replace") -> str:
        return self.decode_bytes(tokens).decode("utf-8", errors)

    def decode_batch(self, batch: Iterable[Iterable[int]]) -> list[str]:
        return list(map(self.decode, batch))

    def __repr__(self) -> str:
        return f"<Encoding {self.name!r}>"

    def __getattr__(self, name: str) -> Any:
        return missing_from("tiktoken.Encoding")(name)


@functools.cache
def get_encoding(encoding_name: str) -> Encoding:
    if encoding_name not in ("gpt2", "r50k_base"):
        raise NotCoveredError(f"The encoding {encoding_name!r}", 'Use "gpt2".')
    return Encoding(encoding_name)


encoding_for_model = get_encoding
