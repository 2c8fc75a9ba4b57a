"""What the user asks, as ids for the model in hand or for the one from before fine-tuning."""

from dataclasses import dataclass, field

from chalklm.commands.conversations import Message, turns_of
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.data.dataset import tidy
from chalklm.data.framing import fitted_chat_prompt
from chalklm.data.unknown import respelt, stand_ins_for
from chalklm.errors import ChalkError
from chalklm.generation import Generator
from chalklm.models import with_adapter
from chalklm.tokenisers import Tokeniser
from chalklm.training.run import Run


@dataclass(frozen=True)
class Prompt:
    text: str = ""  # to go on from; in a chat, the first words of the answer
    chat: list[Message] = field(default_factory=list)  # the conversation so far, if it is one
    before: bool = False  # ask the model as it was before fine-tuning


@dataclass
class _Detached:
    """The model in hand without its adapter, which stands for "before" when no earlier model was kept."""

    of: Run | None = None
    run: Run | None = None


def known_ids(ids: list[int], tokeniser: Tokeniser) -> list[int]:
    if not all(0 <= token < tokeniser.size for token in ids):
        raise ChalkError("That text was written by another model. Start a new one.")
    return ids


async def ask(session: Session, prompt: Prompt) -> tuple[Tokeniser, Generator, list[int]]:
    run = await session.run_on_device()
    if prompt.before:
        run = _before(session, run)
    tokeniser = run.tokeniser
    # Files are read in the composed form, so the model knows "é" and not "e" with an accent after it.
    text, turns = tidy(prompt.text), turns_of(prompt.chat)
    # The page shows what is respelt, where a script is refused. A model from before fine-tuning has fewer characters.
    if session.host or prompt.before:
        text = respelt(text, tokeniser)
        turns = tuple(turn._replace(content=respelt(turn.content, tokeniser)) for turn in turns)
    if not turns:
        return tokeniser, run.generator, tokeniser.encode_prompt(text)
    ids = fitted_chat_prompt(turns, tokeniser, run.model.config.context)
    return tokeniser, run.generator, ids + tokeniser.encode(text).tolist()


def _before(session: Session, run: Run) -> Run:
    if run.before is None and run.model.adapters.active is None:
        raise ChalkError("There is nothing to compare with. Fine-tune the model, or attach an adapter.")
    kept = session.state(_Detached)
    if run.before is None and kept.of is not run:
        kept.of, kept.run = run, Run(with_adapter(run.model, None), run.base_tokeniser, loop=run.loop)
    before = run.before or kept.run
    assert before is not None
    before.backend = run.backend
    return before


@dataclass(frozen=True)
class StandIn:
    typed: str
    read: str  # empty if it is left out


@command
async def stand_ins(session: Session, text: str) -> list[StandIn]:
    return [StandIn(*pair) for pair in stand_ins_for(tidy(text), session.need_run().tokeniser).items()]
