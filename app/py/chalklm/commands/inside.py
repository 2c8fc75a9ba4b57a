"""What the model in hand does with a text. All of it may be asked while the model trains."""

import contextlib
from dataclasses import dataclass, replace

import numpy as np

from chalklm.commands.prompts import known_ids, known_text
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.data import encode_chat_prompt
from chalklm.data.dataset import tidy
from chalklm.data.documents import Turn
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from chalklm.inspection.chances import Chances, Guess, Token, chances_from, guesses, labelled, probabilities
from chalklm.inspection.journey import Journey, look
from chalklm.records import Floats
from chalklm.tokenisers import Tokeniser

LONGEST_TEXT = 5000  # characters


@dataclass(frozen=True)
class Encoded:
    tokens: list[Token]
    unknown: list[str]  # characters that were left out, since the model has no token for them


@dataclass(frozen=True)
class Followed:
    step: int
    journey: Journey  # without the logits of its layers,
    guesses: list[list[Guess] | None]  # which these stand for: before the first layer, and after each
    usual: Floats | None  # the logits with every head on, if some are off


@dataclass(frozen=True)
class Surprising(Token):
    loss: float | None  # None for the first of a text, which nothing predicts


@dataclass(frozen=True)
class Surprise:
    texts: list[list[Surprising]]
    loss: float | None  # the mean
    blind: float  # the loss of a model that knows nothing
    unknown: list[str]


def _known(text: str, tokeniser: Tokeniser) -> tuple[str, list[str]]:
    if len(text) > LONGEST_TEXT:
        raise ChalkError(f"That text has {len(text):,} characters. Give at most {LONGEST_TEXT:,}.")
    text = tidy(text)
    return known_text(text, tokeniser), tokeniser.unknown(text)


@command
async def encode(session: Session, text: str) -> Encoded:
    """As the model would be prompted with it. For a model that chats, it is the user's turn."""
    tokeniser = session.need_model().tokeniser
    text, unknown = _known(text, tokeniser)
    chats = tokeniser.framing == "conversations"
    ids = encode_chat_prompt([Turn("user", text)], tokeniser) if chats else tokeniser.encode_prompt(text)
    return Encoded(labelled(ids, tokeniser), unknown)


@command
async def follow(session: Session, ids: list[int], off: list[int] | None = None) -> Followed:
    """The last token's way through the model, with the heads in `off` silenced."""
    held, usual = session.need_model(), None
    tokeniser, generator = held.tokeniser, held.generator(await session.backend())
    # Two looks that are compared must see the same weights.
    async with held.trainer.paused() if off and held.trainer else contextlib.nullcontext():
        journey = await look(generator, known_ids(ids, tokeniser), off or ())
        if off:
            usual = (await look(generator, ids)).logits
    allowed, stops = tokeniser.allowed(), [journey.entry, *journey.layers]
    best = [None if stop.logits is None else guesses(probabilities(stop.logits, allowed), tokeniser) for stop in stops]
    entry, *layers = (replace(stop, logits=None) for stop in stops)
    return Followed(len(held.history().losses), replace(journey, entry=entry, layers=layers), best, usual)


@command
async def chances(session: Session, logits: Floats, sampling: Sampling, usual: Floats | None = None) -> Chances:
    """It needs no device, so it can follow a slider. The draw is the last of `sampling.max_tokens`."""
    return chances_from(logits, session.need_model().tokeniser, sampling, usual)


@command
async def surprise(session: Session, text: str) -> Surprise:
    """Each token's loss. For a model of one-line documents, such as names, each line is a text of its own."""
    held = session.need_model()
    tokeniser, generator = held.tokeniser, held.generator(await session.backend())
    unknown, texts = _known(text, tokeniser)[1], []
    lines = text.splitlines() if tokeniser.framing == "documents" and "\n" in unknown else [text]
    allowed = tokeniser.allowed()
    for line in filter(None, (_known(line, tokeniser)[0] for line in lines)):
        first, *rest = tokeniser.encode_prompt(line)
        # A token that is never drawn, such as a byte that the training text lacked, has no loss to speak of.
        losses = {n: d.loss for n, d in enumerate(await generator.details([first], rest), 1) if allowed[d.id]}
        texts.append([Surprising(t, tokeniser.label(t), losses.get(n)) for n, t in enumerate([first, *rest])])
    counted = [token.loss for tokens in texts for token in tokens if token.loss is not None]
    mean, blind = float(np.mean(counted)) if counted else None, float(np.log(allowed.sum()))
    return Surprise(texts, mean, blind, [character for character in unknown if len(lines) == 1 or character != "\n"])


@command
async def expected(session: Session, ids: list[int]) -> list[Guess]:
    """The likeliest tokens after these, from the window that `surprise` gave the model there."""
    held = session.need_model()
    generator, ids = held.generator(await session.backend()), known_ids(ids, held.tokeniser)
    (logs,) = await generator.next_log_probabilities(ids[:1], [ids[1:]])
    return guesses(np.exp(logs), held.tokeniser)
