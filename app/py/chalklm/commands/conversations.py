"""Conversations that the user writes: to learn from, to talk with, and in and out of files."""

import json
from dataclasses import dataclass

from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.commands.work import run_job, turn
from chalklm.data import Conversation, Document, Text, Turn
from chalklm.data.dataset import ReadOptions, tidy
from chalklm.data.documents import document_to_json
from chalklm.data.reading import reading_files
from chalklm.errors import ChalkError
from chalklm.tokenisers.specials import Role
from chalklm.training.loop import Method
from chalklm.training.run import Run

WRITTEN = "your conversations"  # as the name of a run's text
MOST_EDITED = 200


@dataclass(frozen=True)
class Message:
    role: Role
    content: str


def turns_of(messages: list[Message]) -> Conversation:
    return tuple(Turn(message.role, tidy(message.content)) for message in messages)


def _written(conversations: list[list[Message]]) -> list[Document]:
    """Without the turns and conversations that were left empty."""
    filled = (tuple(said for said in turns_of(messages) if said.content.strip()) for messages in conversations)
    return [turns for turns in filled if turns]


def is_on_written(run: Run) -> bool:
    return run.source is not None and run.source.name == WRITTEN


def learning_material(
    session: Session, conversations: list[list[Message]] | None, method: Method | None = None
) -> Text:
    """These conversations, or else the session's text, as the method learns from them."""
    if method == "dpo":
        return _pairs(session, conversations)
    if method == "reinforce":
        return _questions(session, conversations)
    if conversations is None:
        return session.need_text()
    for number, messages in enumerate(conversations, 1):
        speakers = {message.role for message in messages if message.content.strip()}
        if speakers and "assistant" not in speakers:
            raise ChalkError(f"Conversation {number} has no answer to learn. Write one, or remove the conversation.")
    if not (documents := _written(conversations)):
        raise ChalkError("There are no conversations yet. Write a question and the answer that the model should give.")
    return Text(WRITTEN, documents)


def _pairs(session: Session, conversations: list[list[Message]] | None) -> Text:
    """Each conversation that was chosen is followed by the one that was rejected."""
    if conversations is None:
        text = session.need_text()
        if not (pairs := session.need_dataset().pairs):
            raise ChalkError(
                f"{text.name} has no preferences to learn from. DPO needs rows with a prompt, a chosen answer and "
                "a rejected one, in columns called prompt, chosen and rejected."
            )
        return text._replace(documents=[each for pair in pairs for each in pair])
    written: list[Document] = [turns_of(messages) for messages in conversations]
    answered = all(messages and messages[-1].role == "assistant" for messages in conversations)
    if not written:
        raise ChalkError("There are no picks yet. Ask a question, and pick the better of the two answers.")
    if not answered or [each[:-1] for each in written[::2]] != [each[:-1] for each in written[1::2]]:
        raise ChalkError("DPO learns from pairs: a conversation with its chosen answer, then the same with the other.")
    return Text(WRITTEN, written)


def _questions(session: Session, conversations: list[list[Message]] | None) -> Text:
    """A conversation's last answer, or a task's, is the expected one. In one whole text, each line is a question."""
    text = session.need_text() if conversations is None else Text(WRITTEN, _written(conversations))
    documents = text.documents
    if conversations is None and session.need_dataset().task:
        parts = (str(each).partition("=") for each in documents)
        documents = [(Turn("user", question + sign), Turn("assistant", answer)) for question, sign, answer in parts]
    elif len(documents) == 1 and isinstance(documents[0], str) and "\n" in documents[0]:
        documents = [line.strip() for line in documents[0].split("\n") if line.strip()]
    if not documents:
        raise ChalkError("There are no questions yet. Write some for the model to practise on, one on each line.")
    return text._replace(documents=documents)


@command
async def save(session: Session, conversations: list[list[Message]]) -> str:
    """As JSON Lines."""
    return "".join(json.dumps(document_to_json(each), ensure_ascii=False) + "\n" for each in _written(conversations))


@command
async def open(session: Session, name: str, content: bytes) -> list[list[Message]]:
    async with turn(session):
        dataset = await run_job(session, reading_files([(name, content)], ReadOptions()))
    found = [document for document in dataset.documents if not isinstance(document, str)]
    if not found and dataset.private:
        raise ChalkError(f"{name} is a chat export. Choose it under Data, and pick who plays the assistant there.")
    if not found:
        raise ChalkError(f"{name} holds no conversations. To fine-tune on plain text, choose it under Data.")
    if len(found) > MOST_EDITED:
        raise ChalkError(
            f"{name} holds {len(found):,} conversations, and the editor takes {MOST_EDITED}. "
            "Choose it under Data, and fine-tune on that."
        )
    return [[Message(*said) for said in conversation] for conversation in found]
