"""What the model in hand has learnt from its text, and how: the next step, the embeddings, and what it copies."""

import asyncio
import contextlib
from weakref import WeakKeyDictionary

import numpy as np

from chalklm.commands.conversations import learning_material
from chalklm.commands.inside import LONGEST_TEXT
from chalklm.commands.prompts import known_text
from chalklm.commands.registry import command
from chalklm.commands.resuming import take_up
from chalklm.commands.session import Session
from chalklm.data import Corpus
from chalklm.data.dataset import tidy
from chalklm.errors import ChalkError
from chalklm.inspection.copies import Passage, TrainingText
from chalklm.inspection.embeddings import MOST_POINTS, EmbeddingMap, Point, draw_map, embedding_rows
from chalklm.inspection.rehearsal import Rehearsal, Rehearsed
from chalklm.training import Trainer

COUNTED_TOKENS = 200_000  # enough to tell the common tokens from the rare


class _Kept:
    def __init__(self) -> None:
        self.rehearsal: Rehearsal | None = None
        self.rehearsing = asyncio.Lock()
        self.points: list[Point] = []
        self.texts: WeakKeyDictionary[Corpus, TrainingText] = WeakKeyDictionary()


async def _trainer(session: Session) -> Trainer:
    """A run from a file is taken up, if the session's text is the one that it learnt from."""
    backend, held = await session.backend(), session.need_model()
    if not held.has_own_run:
        raise ChalkError("This model came without its training text. Train or fine-tune a model here to see this.")
    with held.model.adapters.using(held.trained_adapter()):
        return held.trainer or take_up(held, learning_material(session, None)[1], backend)


@command
async def step(session: Session, skip: int = 0) -> Rehearsed:
    """What the next training step would do. Its plan is kept until `release`."""
    kept = session.state(_Kept)
    async with kept.rehearsing:
        trainer, backend, old = await _trainer(session), await session.backend(), kept.rehearsal
        if old is None or old.trainer is not trainer or old.backend is not backend:
            if old:
                old.close()
            old = kept.rehearsal = Rehearsal(trainer, backend)
        return await old.run(session.need_model().tokeniser, max(skip, 0))


@command
async def release(session: Session) -> None:
    kept = session.state(_Kept)
    async with kept.rehearsing:
        if kept.rehearsal:
            kept.rehearsal.close()
        kept.rehearsal = None


@command
async def passage(session: Session, characters: int, held_out: bool = False, seed: int = 0) -> str:
    """Some of the text that the model learnt from, or of what was kept from it. Empty if there is none to hand."""
    try:
        corpus, tokeniser = (await _trainer(session)).corpus, session.need_model().tokeniser
    except ChalkError:
        return ""
    tokens, characters = (corpus.validation if held_out else corpus.train).tokens, min(characters, LONGEST_TEXT)
    start = int(np.random.RandomState(seed % 2**32).randint(max(len(tokens) - 2 * characters, 1)))
    ids = tokens[start : start + 2 * characters + 64]
    parts = np.split(ids, np.flatnonzero(np.isin(ids, tokeniser.specials)))
    text = "\n".join(filter(None, (tokeniser.decode(part.tolist()) for part in parts))).strip("\ufffd")
    cut = next((n + 1 for n, character in enumerate(text[:32]) if character.isspace()), 0) if start else 0
    return text[cut:].lstrip()[:characters]


@command
async def embeddings(session: Session, text: str = "") -> EmbeddingMap:
    """Of the commonest tokens, and of those in `text`."""
    held, kept = session.need_model(), session.state(_Kept)
    tokeniser, text = held.tokeniser, tidy(text[: MOST_POINTS // 2])
    counts = tokeniser.allowed().astype(np.int64)
    with contextlib.suppress(ChalkError):
        counts *= np.bincount((await _trainer(session)).corpus.train.tokens[:COUNTED_TOKENS], minlength=len(counts))
    asked = tokeniser.encode(known_text(text, tokeniser)).tolist()
    common = [token for token in np.argsort(-counts, kind="stable")[:MOST_POINTS].tolist() if counts[token]]
    ids = sorted(list(dict.fromkeys(asked + common))[:MOST_POINTS])
    made = draw_map(await embedding_rows(held.generator(await session.backend()), ids), ids, tokeniser, kept.points)
    kept.points = made.points
    return made


@command
async def copies(session: Session, text: str, shortest: int = 20) -> list[Passage]:
    """The text in pieces, with those marked that the model was trained on."""
    if shortest < 1 or len(text) > LONGEST_TEXT:
        raise ChalkError(f"Give at most {LONGEST_TEXT:,} characters, and look for copies of at least one.")
    corpus, texts = (await _trainer(session)).corpus, session.state(_Kept).texts
    if corpus not in texts:
        texts[corpus] = TrainingText(corpus.train.tokens, session.need_model().tokeniser)
    return await texts[corpus].mark(tidy(text), shortest)
