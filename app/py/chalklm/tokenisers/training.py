"""Trains a tokeniser of the kind that the user names."""

from collections.abc import Sequence

from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step
from chalklm.tokenisers.base import Tokeniser
from chalklm.tokenisers.batches import batches
from chalklm.tokenisers.bpe import DEFAULT_SIZE, BPETokeniser, LlamaBPETokeniser
from chalklm.tokenisers.characters import CharTokeniser


def training_tokeniser(kind: str, texts: Sequence[str], size: int = DEFAULT_SIZE) -> Job[Tokeniser]:
    """`size` is the vocabulary that BPE aims for."""
    for bpe in BPETokeniser, LlamaBPETokeniser:
        if kind == bpe.kind:
            return (yield from bpe.training(texts, size))
    if kind != CharTokeniser.kind:
        raise ChalkError(f"There is no tokeniser called {kind!r:.40}. Choose char or bpe.")
    seen: set[str] = set()
    for batch in batches(texts):
        seen.update(*batch.texts)
        yield Step("counting", batch.done)
    return CharTokeniser.train(seen)


def shortfall(tokeniser: Tokeniser, size: int) -> str | None:
    """What to tell the user if BPE stopped before its vocabulary was full."""
    if not isinstance(tokeniser, BPETokeniser) or tokeniser.size >= size:
        return None
    return f"The text ran out of pairs that occur twice, so the vocabulary has {tokeniser.size} tokens, not {size}."
