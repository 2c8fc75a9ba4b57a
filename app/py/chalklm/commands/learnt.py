"""What the model in hand has learnt from its text, and how: the next step, the embeddings, and what it copies."""

import asyncio
from weakref import WeakKeyDictionary

import numpy as np

from chalklm.commands.inside import LONGEST_TEXT
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.commands.train import resume, with_its_text
from chalklm.data import Corpus
from chalklm.data.dataset import tidy
from chalklm.data.unknown import known_text
from chalklm.errors import ChalkError
from chalklm.inspection.copies import Passage, TrainingText, excerpt
from chalklm.inspection.embeddings import MOST_POINTS, EmbeddingMap, Point, draw_map, embedding_rows
from chalklm.inspection.step_preview import Previewer, StepPreview

COUNTED_TOKENS = 200_000  # enough to tell the common tokens from the rare


class _Kept:
    def __init__(self) -> None:
        self.previewer = Previewer()
        self.previewing = asyncio.Lock()
        self.points: list[Point] = []
        self.texts: WeakKeyDictionary[Corpus, TrainingText] = WeakKeyDictionary()


@command
async def step(session: Session, skip: int = 0) -> StepPreview:
    """What the next training step would do, on its own batch or a later one. Its plan is kept until `release`."""
    kept = session.state(_Kept)
    async with kept.previewing:
        return await kept.previewer.run(await with_its_text(session), max(skip, 0))


@command
async def take_step(session: Session, skip: int = 0) -> None:
    """Takes the step that `step` shows. The batches that it skips are left out of this pass over the text."""
    session.need_rest()
    run = await with_its_text(session)
    run.need_prediction()
    run.skipped += max(skip, 0) * run.settings.batch
    await resume(session, max(run.settings.steps, run.step + 1), run.step + 1, samples=False)


@command
async def release(session: Session) -> None:
    kept = session.state(_Kept)
    async with kept.previewing:
        kept.previewer.close()


@command
async def passage(session: Session, characters: int, held_out: bool = False, seed: int = 0) -> str:
    """Some of the text that the model learnt from, or of what was kept from it. Empty if there is none to hand."""
    try:
        corpus, tokeniser = (await with_its_text(session)).need_corpus(), session.need_run().tokeniser
    except ChalkError:
        return ""
    return excerpt(
        (corpus.validation if held_out else corpus.train).tokens, tokeniser, min(characters, LONGEST_TEXT), seed
    )


@command
async def embeddings(session: Session, text: str = "") -> EmbeddingMap:
    """Of the commonest tokens, and of those in `text`."""
    run, kept = await session.run_on_device(), session.state(_Kept)
    tokeniser, text = run.tokeniser, tidy(text[: MOST_POINTS // 2])
    counts = tokeniser.allowed().astype(np.int64)
    try:
        tokens = (await with_its_text(session)).need_corpus().train.tokens
        counts *= np.bincount(tokens[:COUNTED_TOKENS], minlength=len(counts))
    except ChalkError:  # a BPE's first whole words are its commonest, and say more than its bytes
        counts *= 1 + np.array([len(piece) > 3 and piece[:1] == b" " for piece in tokeniser.pieces])
    asked = tokeniser.encode(known_text(text, tokeniser)).tolist()
    common = [token for token in np.argsort(-counts, kind="stable")[:MOST_POINTS].tolist() if counts[token]]
    ids = sorted(list(dict.fromkeys(asked + common))[:MOST_POINTS])
    made = draw_map(await embedding_rows(run.generator, ids), ids, tokeniser, kept.points)
    kept.points = made.points
    return made


@command
async def copies(session: Session, text: str, shortest: int = 20) -> list[Passage]:
    """The text in pieces, with those marked that the model was trained on."""
    if shortest < 1 or len(text) > LONGEST_TEXT:
        raise ChalkError(f"Give at most {LONGEST_TEXT:,} characters, and look for copies of at least one.")
    corpus, texts = (await with_its_text(session)).need_corpus(), session.state(_Kept).texts
    if corpus not in texts:
        texts[corpus] = TrainingText(corpus.train.tokens, session.need_run().tokeniser)
    return await texts[corpus].mark(tidy(text), shortest)
