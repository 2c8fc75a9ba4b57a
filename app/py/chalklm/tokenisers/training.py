"""Trains a tokeniser of the kind that the user names."""

from collections.abc import Iterable, Sequence

from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step, finish
from chalklm.tokenisers.base import Tokeniser
from chalklm.tokenisers.batches import batches
from chalklm.tokenisers.bpe import DEFAULT_SIZE, BPETokeniser
from chalklm.tokenisers.characters import CharTokeniser


def train_tokeniser(kind: str, texts: Iterable[str], size: int = DEFAULT_SIZE) -> Tokeniser:
    """`kind` is "char" or "bpe". `size` is the vocabulary that BPE aims for."""
    return finish(training_tokeniser(kind, list(texts), size))


def training_tokeniser(kind: str, texts: Sequence[str], size: int = DEFAULT_SIZE) -> Job[Tokeniser]:
    if kind == BPETokeniser.kind:
        return (yield from BPETokeniser.training(texts, size))
    if kind != CharTokeniser.kind:
        raise ChalkError(f"There is no tokeniser called {kind!r:.40}. Choose char or bpe.")
    seen: set[str] = set()
    for batch in batches(texts):
        seen.update(*batch.texts)
        yield Step("counting", batch.done)
    return CharTokeniser.train(seen)


def shortfall(tokeniser: Tokeniser, size: int) -> str | None:
    """What to tell the user if BPE stopped before its vocabulary was full."""
    if tokeniser.kind != BPETokeniser.kind or tokeniser.size >= size:
        return None
    return f"The text ran out of pairs that occur twice, so the vocabulary has {tokeniser.size} tokens, not {size}."
