"""What lies behind the text: each token's chances, the likeliest continuations, and embeddings."""

import asyncio
from dataclasses import dataclass

import numpy as np

from chalklm.commands.prompts import Prompt, ask, known_ids
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.data.dataset import tidy
from chalklm.errors import ChalkError
from chalklm.generation import Sampling, Search, TokenDetail, beam_search
from chalklm.records import Floats

MOST_EMBEDDED = 1000


@dataclass(frozen=True)
class Token:
    label: str
    detail: TokenDetail


@dataclass(frozen=True)
class Continuation:
    text: str
    log_probability: float


@dataclass(frozen=True)
class Embeddings:
    vectors: list[Floats]
    similarity: list[list[float]]  # the cosine between each pair


@command
async def details(
    session: Session, prompt: Prompt, sampling: Sampling, drawn: list[int], first: int = 0
) -> list[Token]:
    """Of the tokens drawn, from the one at `first` on."""
    tokeniser, generator, ids = await ask(session, prompt)
    found = await generator.details(ids, known_ids(drawn, tokeniser), sampling, first)
    return [Token(tokeniser.label(detail.id), detail) for detail in found]


@command
async def beams(session: Session, prompt: Prompt, search: Search, whole_words: bool = False) -> list[Continuation]:
    """The likeliest ways to go on, best first."""
    tokeniser, generator, ids = await ask(session, prompt)
    spaces = {token for token, piece in enumerate(tokeniser.pieces) if piece[:1].isspace()} if whole_words else None
    best = []
    async for best in beam_search(generator, ids, search, tokeniser.stop_ids(), spaces):  # noqa: B007
        await asyncio.sleep(0)
    texts: dict[str, float] = {}  # different tokens can spell one text
    for beam in best:
        texts.setdefault(tokeniser.decode(beam.ids), beam.log_probability)
    return [Continuation(*pair) for pair in texts.items()]


@command
async def embed(session: Session, texts: list[str]) -> Embeddings:
    held = session.need_model()
    if not 0 < len(texts) <= MOST_EMBEDDED or not all(texts):
        raise ChalkError(f"Give from 1 to {MOST_EMBEDDED:,} texts, with at least one character in each.")
    encoded = [held.tokeniser.encode(tidy(text)) for text in texts]
    vectors = await held.generator(await session.backend()).embed(encoded)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-20)
    return Embeddings(list(vectors), np.einsum("ai,bi->ab", unit, unit).tolist())
