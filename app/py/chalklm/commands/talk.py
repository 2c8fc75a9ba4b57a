"""Has the model in hand write, and shows what lies behind it: probabilities, the likeliest texts, and embeddings."""

import asyncio
from dataclasses import dataclass

import numpy as np

from chalklm.commands.prompts import Prompt, ask, known_ids
from chalklm.commands.registry import command, event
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
    run = await session.run_on_device()
    if not 0 < len(texts) <= MOST_EMBEDDED or not all(texts):
        raise ChalkError(f"Give from 1 to {MOST_EMBEDDED:,} texts, with at least one character in each.")
    encoded = [run.tokeniser.encode(tidy(text)) for text in texts]
    vectors = await run.generator.embed(encoded)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-20)
    return Embeddings(list(vectors), np.einsum("ai,bi->ab", unit, unit).tolist())


@event
@dataclass(frozen=True)
class Written:
    text: str  # since the last such event
    ids: list[int]
    before: bool


@dataclass(frozen=True)
class Reply:
    text: str  # of all the ids, those drawn earlier too
    ids: list[int]
    finished: bool  # the model chose to end
    unread: int  # tokens at the start of the prompt, for which the context had no room


@dataclass(frozen=True)
class Logits:
    ids: list[int]
    logits: Floats  # for each token of the tokeniser, after the last id


@command
async def write(session: Session, prompt: Prompt, sampling: Sampling, drawn: list[int] | None = None) -> Reply:
    """With `drawn`, goes on from those ids, which count towards the most tokens."""
    tokeniser, generator, ids = await ask(session, prompt)
    drawn, stream = list(drawn or ()), tokeniser.stream()
    text = stream.push(known_ids(drawn, tokeniser))
    async for new in generator.generate(ids, sampling, tokeniser.stop_ids(), drawn):
        piece = stream.push(new)
        text, drawn = text + piece, drawn + new
        session.emit(Written(piece, new, prompt.before))
        await asyncio.sleep(0)
    return Reply(text, drawn, len(drawn) < sampling.max_tokens, max(len(ids) - generator.context, 0))


@command
async def text(session: Session, prompt: str, sampling: Sampling) -> str:
    """What the model writes after the prompt."""
    return (await write(session, Prompt(prompt), sampling)).text


@command
async def logits(session: Session, text: str) -> Logits:
    """No specials are added to the text."""
    run = await session.run_on_device()
    ids = run.tokeniser.encode(text).tolist()
    if not ids:
        raise ChalkError("There is no text to score. Give at least one character.")
    return Logits(ids, (await run.generator.logits(ids))[-1, : run.tokeniser.size])
