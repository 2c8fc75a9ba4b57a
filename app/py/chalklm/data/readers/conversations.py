"""The forms in which people store conversations."""

from collections.abc import Mapping
from typing import Any

from chalklm.data.documents import Document, Turn
from chalklm.tokenisers.specials import Role

Record = Mapping[str, Any]  # its keys folded by `fold`

TURN_LISTS = ("messages", "conversations", "conversation")
PAIRS = (("prompt", "completion"), ("prompt", "response"), ("instruction", "output"), ("instruction", "response"))
ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "bot"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}


class Unusable(Exception):
    """A record is left out. The message says what such records are."""


def fold(name: str) -> str:
    return name.strip().casefold()


def fold_keys(record: Mapping[str, Any]) -> Record:
    return {fold(key): value for key, value in record.items()}


def is_turn(value: object) -> bool:
    keys = fold_keys(value).keys() if isinstance(value, dict) else set()
    return keys >= {"role", "content"} or keys >= {"from", "value"}


def from_turns(turns: list[Any]) -> Document:
    """OpenAI's and ShareGPT's turns, and the peer's, whose role "text" marks a plain text."""
    if not turns or not all(map(is_turn, turns)):
        raise Unusable("lists that are not turns with a role and content")
    said = [
        (fold(str(turn.get("role", turn.get("from")))), _words(turn.get("content", turn.get("value"))))
        for turn in map(fold_keys, turns)
    ]
    if not any(content.strip() for _, content in said):
        raise Unusable("conversations with no text")
    if all(role == "text" for role, _ in said):
        return "\n".join(content for _, content in said)
    if not all(role in ROLES for role, _ in said):
        raise Unusable("conversations with a role other than user, assistant or system")
    return tuple(Turn(ROLES[role], content) for role, content in said)


def from_pair(record: Record, asking: str, answering: str) -> Document:
    question, answer = record.get(asking), record.get(answering)
    if isinstance(question, list) and isinstance(answer, list):
        return from_turns(question + answer)
    question = "\n\n".join(filter(str.strip, map(_words, (question, record.get("input")))))
    system, answer = _words(record.get("system")), _words(answer)
    if not question or not answer.strip():
        raise Unusable(f"rows with no {asking} or no {answering}")
    return (*([Turn("system", system)] if system.strip() else []), Turn("user", question), Turn("assistant", answer))


def _words(content: object) -> str:
    """The text of a turn, which may come as parts, some of them pictures."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_words, content)))
    if isinstance(content, dict):
        return _words(content.get("text"))
    return "" if content is None else str(content)
