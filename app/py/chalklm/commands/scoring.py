"""Scores a checkpoint on the session's text. The model in hand is left alone."""

import asyncio
from dataclasses import dataclass
from typing import IO

from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.data import texts_of
from chalklm.errors import ChalkError
from chalklm.files.checkpoint import read_checkpoint
from chalklm.inspection.unseen import scoring, spell

MOST_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Outcome:
    bits_per_byte: float | None = None
    code: str | None = None  # in place of a score: the file's own model code, which has not been run


@event
@dataclass(frozen=True)
class Scoring:
    done: float


@command
async def size(session: Session) -> int:
    """The characters of the session's text. A text that is too long to score on is refused."""
    characters = session.need_dataset().characters
    if not 0 < characters <= MOST_CHARACTERS:
        raise ChalkError(
            f"This text has {characters:,} characters. Choose one with 1 to {MOST_CHARACTERS:,} to score on; "
            "a few pages are enough."
        )
    return characters


@command
async def score(session: Session, name: str, file: IO[bytes], run_code: bool = False) -> Outcome:
    await size(session)
    checkpoint = read_checkpoint(file, name)
    if checkpoint.python is not None and not run_code:
        return Outcome(code=checkpoint.python)
    run = checkpoint.restored(run_code, name)
    spelling, result = spell(list(texts_of(session.need_dataset().documents)), run.tokeniser), Outcome()
    async for done, bits_per_byte in scoring(run.model, spelling, await session.backend()):
        result = Outcome(bits_per_byte)
        session.emit(Scoring(done))
        await asyncio.sleep(0)
    return result
