"""Conversations that the user writes: to learn from, to talk with, and in and out of files."""

import json
from dataclasses import dataclass

from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.data import Conversation, Document, Turn, read_files
from chalklm.data.dataset import tidy
from chalklm.data.documents import document_to_json
from chalklm.errors import ChalkError
from chalklm.tokenisers.specials import Role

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
    filled = (tuple(turn for turn in turns_of(messages) if turn.content.strip()) for messages in conversations)
    return [turns for turns in filled if turns]


def learning_material(session: Session, conversations: list[list[Message]] | None) -> tuple[str, list[Document]]:
    """The name and documents of these conversations, or else of the session's text."""
    if conversations is None:
        return session.dataset_name, session.need_dataset().documents
    for number, messages in enumerate(conversations, 1):
        speakers = {message.role for message in messages if message.content.strip()}
        if speakers and "assistant" not in speakers:
            raise ChalkError(f"Conversation {number} has no answer to learn. Write one, or remove the conversation.")
    if not (documents := _written(conversations)):
        raise ChalkError("There are no conversations yet. Write a question and the answer that the model should give.")
    return WRITTEN, documents


@command
async def save(session: Session, conversations: list[list[Message]]) -> str:
    """As JSON Lines."""
    return "".join(json.dumps(document_to_json(each), ensure_ascii=False) + "\n" for each in _written(conversations))


@command
async def open(session: Session, name: str, content: bytes) -> list[list[Message]]:
    found = [document for document in read_files([(name, content)]).documents if not isinstance(document, str)]
    if not found:
        raise ChalkError(f"{name} holds no conversations. To fine-tune on plain text, choose it under Data.")
    if len(found) > MOST_EDITED:
        raise ChalkError(
            f"{name} holds {len(found):,} conversations, and the editor takes {MOST_EDITED}. "
            "Choose it under Data, and fine-tune on that."
        )
    return [[Message(*turn) for turn in conversation] for conversation in found]
