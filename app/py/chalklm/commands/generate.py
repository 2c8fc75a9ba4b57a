"""Has the model in hand write, or score what comes next."""

import asyncio
import unicodedata
from dataclasses import dataclass

from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from chalklm.records import Floats


@event
@dataclass(frozen=True)
class Written:
    text: str  # since the last such event


@dataclass(frozen=True)
class Scores:
    ids: list[int]
    logits: Floats  # for each token of the tokeniser, after the last id


@command
async def text(session: Session, prompt: str, sampling: Sampling) -> str:
    """What the model writes after the prompt."""
    held = session.need_model()
    tokeniser, generator = held.tokeniser, held.generator(await session.backend())
    # Files are read in the composed form, so the model knows "é" and not "e" with an accent after it.
    ids = tokeniser.encode_prompt(unicodedata.normalize("NFC", prompt))
    stream, pieces = tokeniser.stream(), []
    async for drawn in generator.generate(ids, sampling, tokeniser.stop_ids()):
        pieces.append(stream.push(drawn))
        session.emit(Written(pieces[-1]))
        await asyncio.sleep(0)
    return "".join(pieces)


@command
async def scores(session: Session, text: str) -> Scores:
    """No specials are added to the text."""
    held = session.need_model()
    ids = held.tokeniser.encode(text).tolist()
    if not ids:
        raise ChalkError("There is no text to score. Give at least one character.")
    logits = await held.generator(await session.backend()).logits(ids)
    return Scores(ids, logits[-1, : held.tokeniser.size])
