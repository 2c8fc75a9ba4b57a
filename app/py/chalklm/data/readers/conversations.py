"""The forms in which people store conversations."""

import contextlib
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from chalklm.data.documents import Conversation, Document, Turn
from chalklm.data.readers.json_values import parse_cell
from chalklm.data.readers.transcripts import from_transcript
from chalklm.errors import ChalkError
from chalklm.tokenisers.specials import Role

Record = Mapping[str, Any]  # its keys folded by `fold`

TURN_LISTS = ("messages", "conversations", "conversation")
PAIRS = (("prompt", "completion"), ("prompt", "response"), ("instruction", "output"), ("instruction", "response"))
# These give way to a column that is called text.
RARER_PAIRS = (
    *((asking, "chosen") for asking in ("prompt", "instruction", "question", "input")),
    *((asking, "answer") for asking in ("prompt", "instruction", "question")),
    *(("question", "response"), ("query", "response"), ("prompt", "output"), ("input", "output")),
    *(("text_input", "output"), ("user", "assistant"), ("human", "assistant")),
)
RARER_TURN_LISTS = ("contents", "chosen")
SYSTEM = ("system", "system_prompt", "system_message", "system_instruction", "systeminstruction")
BEFORE = (*SYSTEM, "history")  # what comes before any conversation
WITH_QUESTION = ("context", "input")
ROLE_KEYS, WORD_KEYS = ("role", "from"), ("content", "value", "parts", "text", "message")
ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "bot", "ai"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}
LISTED_TURNS = re.compile(r"""\s*\[\s*\{\s*['"](?i:role|content|from|value|parts)['"]""")


class Unusable(Exception):
    """A record is left out. The message says what such records are."""


def fold(name: str) -> str:
    return name.strip().casefold()


def role_name(value: object) -> str:
    """However it was typed: "User:", or in full-width letters."""
    return fold(unicodedata.normalize("NFKC", str(value)[:40])).rstrip(".:")


def fold_keys(record: Mapping[str, Any]) -> Record:
    return {fold(key): value for key, value in record.items()}


def is_turn(value: object) -> bool:
    keys = fold_keys(value).keys() if isinstance(value, dict) else set()
    return ("role" in keys and not keys.isdisjoint(WORD_KEYS)) or keys >= {"from", "value"} or keys == {"parts"}


def unpacked(value: Any, name: str) -> Any:
    """A table's cell may hold a list of turns, written as JSON or as pandas writes it."""
    if not isinstance(value, str) or "[" not in value[:9]:
        return value
    if name in (*TURN_LISTS, "history") and value.startswith("["):
        try:
            return parse_cell(value)
        except ChalkError as error:
            raise Unusable("rows whose list of turns is broken") from error
    with contextlib.suppress(ChalkError):
        return parse_cell(value) if LISTED_TURNS.match(value) else value
    return value


def from_turns(turns: list[Any]) -> Document:
    """OpenAI's, ShareGPT's and Gemini's turns, and the peer's, whose role "text" marks a plain text."""
    if not turns or not all(map(is_turn, turns)):
        raise Unusable("lists that are not turns with a role and content")
    said = [
        (role_name(_first(turn, ROLE_KEYS) or "user"), words(_first(turn, WORD_KEYS))) for turn in map(fold_keys, turns)
    ]
    if not any(content.strip() for _, content in said):
        raise Unusable("conversations with no text")
    if all(role == "text" for role, _ in said):
        return "\n".join(content for _, content in said)
    if not all(role in ROLES for role, _ in said):
        raise Unusable("conversations with a role other than user, assistant or system")
    return tuple(Turn(ROLES[role], content) for role, content in said)


def from_pair(record: Record, asking: str, answering: str) -> Conversation:
    """Either side may be a text, a turn or a list of turns. A chosen answer may repeat all that led to it."""
    question, answer = (unpacked(record.get(name), name) for name in (asking, answering))
    if not _holds_turns(question):
        parts = question, *(record.get(name) for name in WITH_QUESTION if name not in (asking, answering))
        question = "\n\n".join(filter(str.strip, map(words, parts)))
    asked, answered = _side(question, "user", marked=True), _side(answer, "assistant", marked=answering == "chosen")
    if not asked or not answered:
        raise Unusable(f"rows with no {asking} or no {answering}")
    if asked[-1].role == "user" and asked[-1] in answered:
        return (*(turn for turn in asked if turn.role == "system" and turn not in answered), *answered)
    return asked + answered


def with_all_before(turns: Conversation, record: Record) -> Conversation:
    """The record's system prompt, then its history of earlier questions and answers, then these turns."""
    system, earlier = words(_first(record, SYSTEM)), unpacked(record.get("history"), "history")
    opening = tuple(turn for turn in turns[:1] if turn.role == "system")
    turns = turns[len(opening) :]
    if system.strip() and Turn("system", system) not in opening:
        opening = (Turn("system", system), *opening)
    if isinstance(earlier, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in earlier):
        earlier = [
            {"role": r, "content": c} for pair in earlier for r, c in zip(("user", "assistant"), pair, strict=True)
        ]
    return opening + (_side(earlier, "user", marked=True) if earlier else ()) + turns


def words(content: object) -> str:
    """The text of a turn, which may come as parts, some of them pictures."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(words, content)))
    if isinstance(content, dict):
        return words(_first(content, ("text", "parts", "content")))
    return "" if content is None else str(content)


def _side(value: Any, role: Role, *, marked: bool) -> Conversation:
    if _holds_turns(value):
        turns = from_turns(value if isinstance(value, list) else [value])
        return (Turn(role, turns),) if isinstance(turns, str) else turns
    if not (said := words(value)).strip():
        return ()
    return (marked and from_transcript(said)) or (Turn(role, said),)


def _holds_turns(value: Any) -> bool:
    return is_turn(value[0] if isinstance(value, list) and value else value)


def _first(record: Record, names: tuple[str, ...]) -> Any:
    return next((record[name] for name in names if record.get(name) not in (None, "")), None)
