"""What the user asks, as ids for the model in hand or for the one from before fine-tuning."""

from dataclasses import dataclass, field, replace

from chalklm.commands.conversations import Message, turns_of
from chalklm.commands.held import Held
from chalklm.commands.session import Session
from chalklm.commands.spelling import respelt
from chalklm.data import encode_chat_prompt
from chalklm.data.dataset import tidy
from chalklm.data.unknown import without_unknown
from chalklm.errors import ChalkError
from chalklm.generation import Generator
from chalklm.models import copy_model
from chalklm.tokenisers import Tokeniser


@dataclass(frozen=True)
class Prompt:
    text: str = ""  # to go on from; in a chat, the first words of the answer
    chat: list[Message] = field(default_factory=list)  # the conversation so far, if it is one
    before: bool = False  # ask the model as it was before fine-tuning


@dataclass
class _Detached:
    """The model in hand without its adapter, which stands for "before" when no earlier model was kept."""

    of: Held | None = None
    held: Held | None = None


def known_ids(ids: list[int], tokeniser: Tokeniser) -> list[int]:
    if not all(0 <= token < tokeniser.size for token in ids):
        raise ChalkError("That text was written by another model. Start a new one.")
    return ids


def known_text(text: str, tokeniser: Tokeniser) -> str:
    return str(without_unknown([text], tokeniser)[0])


async def ask(session: Session, prompt: Prompt) -> tuple[Tokeniser, Generator, list[int]]:
    held = await _before(session) if prompt.before else session.need_model()
    tokeniser = held.tokeniser
    # Files are read in the composed form, so the model knows "é" and not "e" with an accent after it.
    text, turns = tidy(prompt.text), turns_of(prompt.chat)
    # The page shows what is respelt, where a script is refused. A model from before fine-tuning has fewer characters.
    if session.host or prompt.before:
        text = respelt(text, tokeniser)
        turns = tuple(turn._replace(content=respelt(turn.content, tokeniser)) for turn in turns)
    if not turns:
        ids = tokeniser.encode_prompt(text)
    else:
        ids = encode_chat_prompt(turns, tokeniser) + tokeniser.encode(text).tolist()
    return tokeniser, held.generator(await session.backend()), ids


async def _before(session: Session) -> Held:
    held = session.need_model()
    if held.before:
        return held.before
    if held.model.adapters.active is None:
        raise ChalkError("There is nothing to compare with. Fine-tune the model, or attach an adapter.")
    kept = session.state(_Detached)
    if kept.of is not held or kept.held is None:
        if kept.held:
            kept.held.close()
        kept.of, kept.held = held, replace(held.without_run(), model=await copy_model(held.model))
        kept.held.model.adapters.detach()
    return kept.held
