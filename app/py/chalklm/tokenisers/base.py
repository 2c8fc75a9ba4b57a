"""What every tokeniser does, given the bytes that each of its ids stands for."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from chalklm.tokenisers.specials import BOS, FIRST_ORDINARY, SPECIALS, STOP_IDS, TURN_IDS, Framing

Ids = NDArray[np.int32]
FORMAT_VERSION = 1


def to_bytes(text: str) -> bytes:
    """UTF-8 that also carries half a surrogate pair, so that any string comes back whole."""
    return text.encode("utf-8", "surrogatepass")


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


def text_tokens(tokens: object) -> list[str]:
    """A vocabulary from a file, in which an empty string is an unused id."""
    if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
        raise ValueError("its tokens are not a list of texts")
    if not any(tokens):
        raise ValueError("it has no tokens")
    return tokens


def _keep_surrogates(error: Any) -> tuple[str | bytes, int]:
    try:
        return codecs.lookup_error("surrogatepass")(error)
    except UnicodeError:
        return codecs.replace_errors(error)


codecs.register_error("chalklm.tokens", _keep_surrogates)


class Stream:
    """Decodes ids as they arrive, holding back a character until all its bytes have come."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        self._pieces = pieces
        self._decoder = codecs.getincrementaldecoder("utf-8")("chalklm.tokens")

    def push(self, ids: Iterable[int]) -> str:
        return self._decoder.decode(b"".join(self._pieces[int(i)] for i in ids))

    def finish(self) -> str:
        """What was held back: nothing, or a replacement mark for a character left unfinished."""
        return self._decoder.decode(b"", final=True)


class Tokeniser(ABC):
    """Turns text into ids and back. In our own, the specials are ids 0 to 9, and no text encodes to one."""

    kind: ClassVar[str]

    def __init__(self, ordinary: Iterable[bytes]) -> None:
        self.pieces: list[bytes] = [b""] * FIRST_ORDINARY + list(ordinary)  # by id
        self.specials = list(range(FIRST_ORDINARY))  # this tokeniser's id for each of SPECIALS
        self.framing: Framing = "text"  # how the model's data was laid out; build_corpus sets it
        self.follows_up = True  # False if no conversation in that data went on past its first answer

    @abstractmethod
    def encode(self, text: str) -> Ids:
        """The ids of a text, with no specials added."""

    @abstractmethod
    def fields(self) -> dict[str, Any]:
        """What `from_fields` needs to make this tokeniser again, as JSON values."""

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """Raises KeyError, TypeError or ValueError if the fields are damaged."""

    @property
    def size(self) -> int:
        return len(self.pieces)

    def encode_many(self, texts: Sequence[str]) -> tuple[Ids, Ids]:
        """The ids of several texts end to end, and how many belong to each."""
        parts = [self.encode(text) for text in texts]
        lengths = np.array([len(part) for part in parts], np.int32)
        return np.concatenate([np.empty(0, np.int32), *parts]), lengths

    def encode_prompt(self, text: str) -> list[int]:
        """The ids from which a model goes on with `text`: never none, even for no text."""
        ids: list[int] = self.encode(text).tolist()
        if self.framing != "text":
            return [self.specials[BOS], *ids]
        if ids:
            return ids
        known = np.flatnonzero(self.allowed()).tolist()
        return [min(known, key=lambda i: (self.pieces[i] != b"\n", self.pieces[i] != b" "))]

    def unknown(self, text: str) -> list[str]:
        """The characters of a text that have no token."""
        return []

    def grown(self, text: str) -> Self:
        """A tokeniser that also knows the characters of this text. Every token keeps its id."""
        return self

    def framed(self, framing: Framing, follows_up: bool = True) -> Self:
        self.framing, self.follows_up = framing, follows_up
        return self

    def record_data(self, framing: Framing, counts: NDArray[np.int64]) -> None:
        """Notes what a model is about to train on: how it is framed, and how often each id occurs in it."""
        chatted = self.framing == "conversations" and self.follows_up
        one_each = (
            framing == "conversations" and counts[self.specials[TURN_IDS["assistant"][0]]] <= counts[self.specials[BOS]]
        )
        self.framing, self.follows_up = framing, bool(chatted or not one_each)

    def stop_ids(self) -> tuple[int, ...]:
        """The ids with which a model says that it has finished."""
        return STOP_IDS[self.framing]

    def allowed(self) -> NDArray[np.bool_]:
        """Which ids may be sampled: those that stand for text, and those that end it."""
        allowed = self.byte_lengths() > 0
        allowed[list(self.stop_ids())] = True
        return allowed

    def byte_lengths(self) -> Ids:
        return np.array([len(piece) for piece in self.pieces], np.int32)

    def decode(self, ids: Iterable[int]) -> str:
        """The text that the ids stand for. Specials stand for none."""
        stream = self.stream()
        return stream.push(ids) + stream.finish()

    def stream(self) -> Stream:
        return Stream(self.pieces)

    def label(self, token: int) -> str:
        """A token as a person should see it: a special by name, part of a character as \\xNN."""
        if token in self.specials:
            return SPECIALS[self.specials.index(token)]
        return self.pieces[token].decode("utf-8", "backslashreplace")

    def header(self) -> dict[str, Any]:
        header = {"version": FORMAT_VERSION, "kind": self.kind, "framing": self.framing}
        return header | ({} if self.follows_up else {"follows_up": False})

    def to_json(self) -> dict[str, Any]:
        return self.header() | self.fields()
