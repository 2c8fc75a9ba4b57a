"""What the model in hand does with a text. All of it may be asked while the model trains."""

from dataclasses import dataclass

import numpy as np

from chalklm.commands.model import Choices, plan
from chalklm.commands.prompts import known_ids
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.data import encode_chat_prompt
from chalklm.data.dataset import tidy
from chalklm.data.documents import Turn
from chalklm.data.unknown import respelt
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from chalklm.inspection.architecture import Architecture, architecture_of
from chalklm.inspection.distribution import (
    Distribution,
    Guess,
    Token,
    distribution_from,
    guesses,
    labelled,
)
from chalklm.inspection.following import Followed, follow_token
from chalklm.inspection.surprise import Surprise, surprise_at
from chalklm.models import make_model
from chalklm.records import Floats

LONGEST_TEXT = 5000  # characters


@dataclass(frozen=True)
class Encoded:
    tokens: list[Token]
    unknown: list[str]  # characters that were left out, since the model has no token for them


def _tidied(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise ChalkError(f"That text has {len(text):,} characters. Give at most {LONGEST_TEXT:,}.")
    return tidy(text)


@command
async def encode(session: Session, text: str) -> Encoded:
    """As the model would be prompted with it. For a model that chats, it is the user's turn."""
    tokeniser = session.need_run().tokeniser
    unknown = [character for character in tokeniser.unknown(_tidied(text)) if not respelt(character, tokeniser)]
    text = respelt(tidy(text), tokeniser)  # as Talk does
    chats = tokeniser.framing == "conversations"
    ids = encode_chat_prompt([Turn("user", text)], tokeniser) if chats else tokeniser.encode_prompt(text)
    return Encoded(labelled(ids, tokeniser), unknown)


@command
async def follow(session: Session, ids: list[int], off: list[int] | None = None, given: int | None = None) -> Followed:
    run = await session.run_on_device()
    return await follow_token(run, known_ids(ids, run.tokeniser), off, given)


@command
async def distribution(
    session: Session, logits: Floats, sampling: Sampling, usual: Floats | None = None
) -> Distribution:
    """It needs no device, so it can follow a slider. The draw is the last of `sampling.max_tokens`."""
    run = session.need_run()
    return distribution_from(logits, run.tokeniser, sampling, run.loop.probabilities, usual)


@command
async def surprise(session: Session, text: str) -> Surprise:
    return await surprise_at(_tidied(text), await session.run_on_device())


@command
async def expected(session: Session, ids: list[int]) -> list[Guess]:
    """The likeliest tokens after these, from the window that `surprise` gave the model there."""
    run = await session.run_on_device()
    generator, ids = run.generator, known_ids(ids, run.tokeniser)
    (logs,) = await generator.next_log_probabilities(ids[:1], [ids[1:]])
    return guesses(np.exp(logs), run.tokeniser)


@command
async def planned_architecture(session: Session, choices: Choices) -> Architecture:
    """Of the model that these choices would make."""
    return architecture_of(make_model((await plan(session, choices)).config, choices.code))


@command
async def architecture(session: Session) -> Architecture:
    return architecture_of(session.need_run().model)
