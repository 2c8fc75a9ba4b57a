"""Byte-level BPE: ids 10 to 265 are the bytes, and each later id joins two earlier ones."""

import functools
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step, finish
from chalklm.tokenisers.base import Ids, Tokeniser, to_bytes
from chalklm.tokenisers.batches import batches
from chalklm.tokenisers.categories import SPACES, category_ranges
from chalklm.tokenisers.learning import Merge, learn_merges
from chalklm.tokenisers.merging import Merger
from chalklm.tokenisers.specials import FIRST_ORDINARY, Framing
from chalklm.tokenisers.words import Words

FIRST_MERGED = FIRST_ORDINARY + 256
DEFAULT_SIZE = 2000
MAX_SIZE = 1 << 16
COUNTED_WORDS = 125_000  # past twice this many distinct words, counting forgets all but the commonest
LEARNED_BYTES = 1_000_000  # merges are learned from the commonest words, up to this much spelling

# No token spans two words. Code points are named by range, never by Unicode property, so that a word is the same in
# every version of Python and in the `tokenizers` library. The bound on length keeps cost linear in any script.
_SIGNS = r"\x00-\x08\x0b\x0c\x0e-\x1f!-/:-@\[-`{-" + "\xbf\u2000-\u2bff\u3000-\u3004\u3008-\u3020\uff01-\uff20"
_LETTERS = rf"[^{_SIGNS}0-9 \t\r\n]"
WORD_PATTERN = rf" ?{_LETTERS}{{1,24}}| ?[{_SIGNS}]{{1,24}}|[\r\n]{{1,24}}| ?[0-9]|[ \t]{{1,24}}(?![^ \t\r\n])|[ \t]"
MAX_TOKEN_BYTES = 1 + 24 * 4


def split_words(text: str) -> list[str]:
    return re.findall(WORD_PATTERN, text)


def spell(words: Sequence[str]) -> tuple[Ids, Ids]:
    spelled = np.frombuffer(to_bytes("".join(words)), np.uint8)
    character_edges = np.append(np.flatnonzero(spelled & 0xC0 != 0x80), len(spelled))
    lengths = np.diff(character_edges[np.cumsum([0, *map(len, words)])])
    return spelled.astype(np.int32) + FIRST_ORDINARY, lengths.astype(np.int32)


def _commonest(met: Words, counts: NDArray[np.intp], most: int) -> tuple[list[str], NDArray[np.intp]]:
    order, words = np.argsort(-counts, kind="stable")[:most], met.since(0)
    return [words[number] for number in order.tolist()], counts[order]


class BPETokeniser(Tokeniser):
    kind = "bpe"
    split = split_to_learn = staticmethod(split_words)

    def __init__(self, merges: Iterable[Merge], unseen: Iterable[int] = ()) -> None:
        """`unseen` are the bytes that the model has never met. They encode, but are not sampled."""
        super().__init__(bytes([byte]) for byte in range(256))
        self.merges = list(merges)
        self.unseen = sorted(unseen)
        for left, right, _ in self.merges:
            if not FIRST_ORDINARY <= min(left, right) <= max(left, right) < self.size:
                raise ValueError("a merge joins a token that does not exist")
            self.pieces.append(self.pieces[left] + self.pieces[right])
            if len(self.pieces[-1]) > MAX_TOKEN_BYTES:
                raise ValueError("a token is longer than any word")
        self._merger = Merger(((m.left, m.right, i) for i, m in enumerate(self.merges, FIRST_MERGED)), spell)

    @classmethod
    def train(cls, texts: Iterable[str], size: int = DEFAULT_SIZE) -> Self:
        """The vocabulary is smaller than `size` if the text runs out of pairs that occur twice."""
        return finish(cls.training(list(texts), size))

    @classmethod
    def training(cls, texts: Sequence[str], size: int = DEFAULT_SIZE) -> Job[Self]:
        if not FIRST_MERGED <= size <= MAX_SIZE:
            raise ChalkError(f"A BPE vocabulary cannot have {size} tokens. Choose from {FIRST_MERGED} to {MAX_SIZE}.")
        met, counts = Words(), np.zeros(0, np.intp)
        for batch in batches(texts):
            numbers = met.number(list(map(cls.split_to_learn, batch.texts)))
            earlier, counts = counts, np.bincount(numbers, minlength=len(met))
            counts[: len(earlier)] += earlier
            if len(met) > 2 * COUNTED_WORDS:
                words, counts = _commonest(met, counts, COUNTED_WORDS)
                met = Words(words)
            yield Step("counting", batch.done)
        if not len(met):
            raise ChalkError("There are no characters to learn from. Give some text.")
        words, counts = _commonest(met, counts, len(met))
        ids, lengths = spell(words)
        unseen = np.flatnonzero(np.bincount(ids - FIRST_ORDINARY, minlength=256) == 0).tolist()
        lengths = lengths[np.cumsum(lengths) <= LEARNED_BYTES]
        learned = learn_merges(ids[: lengths.sum()], lengths, counts[: len(lengths)].astype(np.int32), FIRST_MERGED)
        merges: list[Merge] = []
        for merge in islice(learned, size - FIRST_MERGED):
            merges.append(merge)
            yield Step("merging", len(merges) / (size - FIRST_MERGED))
        return cls(merges, unseen)

    def encode(self, text: str) -> Ids:
        return self.encode_many([text])[0]

    def encode_many(self, texts: Sequence[str]) -> tuple[Ids, Ids]:
        return self._merger.encode([self.split(text) for text in texts])

    def after(self, merges: int) -> Self:
        """This tokeniser as it stood after its first few merges."""
        return type(self)(self.merges[:merges], self.unseen)

    def allowed(self) -> NDArray[np.bool_]:
        allowed = super().allowed()
        allowed[[FIRST_ORDINARY + byte for byte in self.unseen]] = False
        return allowed

    def record_data(self, framing: Framing, counts: NDArray[np.int64]) -> None:
        super().record_data(framing, counts)
        self.unseen = [byte for byte in self.unseen if not counts[FIRST_ORDINARY + byte]]

    def fields(self) -> dict[str, Any]:
        return {"merges": [list(merge) for merge in self.merges], "unseen": self.unseen}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        merges, unseen = [Merge(*merge) for merge in fields["merges"]], set(fields["unseen"])
        if FIRST_MERGED + len(merges) > MAX_SIZE or not all(type(n) is int for row in (*merges, unseen) for n in row):
            raise ValueError("its merges are too many, or are not whole numbers")
        if not unseen < set(range(256)):
            raise ValueError("it has seen no byte, or names one past 255")
        return cls(merges, unseen)


@functools.cache
def _smollm_words(run: str) -> re.Pattern[str]:
    letters, digits = category_ranges("L"), category_ranges("N")
    words = rf"[{digits}]|'(?:[stmd]|re|ve|ll)| ?[{letters}]{run}| ?[^{SPACES}{letters}{digits}]{run}"
    return re.compile(rf"{words}|[{SPACES}]{run}(?![^{SPACES}{digits}])|[{SPACES}]{run}")


class LlamaBPETokeniser(BPETokeniser):
    """Cuts words as SmolLM2 does. llama.cpp knows only a fixed list of ways to cut them, and that is one."""

    kind = "llama-bpe"

    @staticmethod
    def split(text: str) -> list[str]:
        return _smollm_words("+").findall(text)

    @staticmethod
    def split_to_learn(text: str) -> list[str]:
        """A long word is learnt in parts, so that no token is longer than MAX_TOKEN_BYTES."""
        return _smollm_words("{1,24}").findall(text)
