"""Two answers to one question, for the user to pick the better."""

from chalklm.commands.conversations import Message
from chalklm.commands.prompts import Prompt, ask
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from chalklm.training.tuning import Request

TEMPERATURES = (1.0, 1.0, 1.3, 1.6, 2.0)  # two answers are drawn at each in turn, until two differ


@command
async def answers(session: Session, question: str) -> list[str]:
    """A model that does not chat goes on from the question."""
    if not question.strip():
        raise ChalkError("Write a question for the model to answer.")
    run = session.need_run()
    chats = run.tokeniser.framing == "conversations"
    tokeniser, generator, ids = await ask(
        session, Prompt(chat=[Message("user", question)]) if chats else Prompt(question)
    )
    most, found = Request(method="dpo").settings(run.model).answer_tokens, dict[str, None]()
    for temperature in TEMPERATURES:
        drawn = await generator.generate_batch([ids, ids], Sampling(most, temperature), tokeniser.stop_ids())
        found |= dict.fromkeys(map(tokeniser.decode, drawn))
        if len(found) > 1:
            return list(found)[:2]
    raise ChalkError("The model gives the same answer to that every time, so there is nothing to pick. Ask another.")
