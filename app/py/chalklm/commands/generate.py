"""Has the model in hand write, or score what comes next."""

import asyncio
from dataclasses import dataclass

from chalklm.commands.prompts import Prompt, ask, known_ids
from chalklm.commands.registry import command, event
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from chalklm.records import Floats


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


@dataclass(frozen=True)
class Scores:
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
    return Reply(text, drawn, len(drawn) < sampling.max_tokens)


@command
async def text(session: Session, prompt: str, sampling: Sampling) -> str:
    """What the model writes after the prompt."""
    return (await write(session, Prompt(prompt), sampling)).text


@command
async def scores(session: Session, text: str) -> Scores:
    """No specials are added to the text."""
    held = session.need_model()
    ids = held.tokeniser.encode(text).tolist()
    if not ids:
        raise ChalkError("There is no text to score. Give at least one character.")
    logits = await held.generator(await session.backend()).logits(ids)
    return Scores(ids, logits[-1, : held.tokeniser.size])
