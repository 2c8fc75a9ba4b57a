"""What people said to each other, from any app: as one text, or as conversations in which one plays the assistant."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chalklm.data.dataset import Dataset, NothingToRead, ReadOptions, Source, shortened, tidy
from chalklm.data.documents import Conversation, Turn
from chalklm.data.plain import adding_text
from chalklm.data.readers.conversations import fold
from chalklm.jobs import Job, Step
from chalklm.tokenisers.specials import Role

NOTICES = "notices from the app"
PLACEHOLDERS = "placeholders for pictures, files and deleted messages"
LISTED_SPEAKERS = 50
LONGEST_NAME = 60
MOST_TURNS = 20  # in a conversation


class Message(NamedTuple):
    speaker: str
    text: str
    day: str = ""  # in any spelling: it is only compared


class Chats:
    """A reader tells it each message in order, and where each chat ends."""

    def __init__(self, source: Source, options: ReadOptions, dataset: Dataset) -> None:
        self.source, self.options, self.dataset = source, options, dataset
        self.messages: list[Message] = []
        self.speakers: Counter[str] = Counter()

    def say(self, speaker: str, text: str, day: str = "", stamp: str = "") -> None:
        self.leave_out("time stamps", stamp)
        if not (text := "\n".join(map(str.rstrip, tidy(text).strip().split("\n")))):
            return self.leave_out(PLACEHOLDERS)
        name = tidy(" ".join(speaker[: LONGEST_NAME * 4].split()))[:LONGEST_NAME]
        self.messages.append(Message(sys.intern(name), text, sys.intern(day)))

    def leave_out(self, why: str, example: str = "") -> None:
        self.dataset.leave_out(self.source, why, example=example)

    def ending_chat(self) -> Job[None]:
        messages, self.messages = self.messages, []
        self.speakers.update(message.speaker for message in messages if message.speaker)
        if not self.options.assistant:
            text = "\n".join(f"{speaker}: {text}" if speaker else text for speaker, text, _ in messages)
            yield from adding_text(text, self.source, self.options, self.dataset)
            return
        assistant = fold(tidy(self.options.assistant))
        if not any(fold(message.speaker) == assistant for message in messages):
            self.dataset.leave_out(self.source, "messages of chats that the assistant is not in", len(messages))
            return
        for conversation in _conversations(messages, assistant):
            self.dataset.add(self.source, conversation)
            yield Step("reading", 1.0)

    def end(self) -> None:
        self.source.speakers = [name for name, _ in self.speakers.most_common(LISTED_SPEAKERS)]
        self.dataset.private |= bool(self.source.documents)
        if self.speakers and not self.source.documents:
            names = ", ".join(repr(shortened(name, 30)) for name in self.source.speakers[:10])
            why = f"has no message from {self.options.assistant!r:.60}"
            raise NothingToRead(self.source.name, why, f"Choose one of these as the assistant: {names}.")


def _conversations(messages: list[Message], assistant: str) -> Iterator[Conversation]:
    """One ends after an answer, once the day has changed or it is long. Everyone else is the user."""
    roles: list[Role] = ["assistant" if fold(message.speaker) == assistant else "user" for message in messages]
    last_answer = max(index for index, role in enumerate(roles) if role == "assistant")
    turns: list[tuple[Role, list[str]]] = []
    for index, (role, message) in enumerate(zip(roles, messages, strict=True)):
        if turns and role == turns[-1][0]:
            turns[-1][1].append(message.text)
            continue
        answered = role == "user" and len(turns) > 1 and index < last_answer
        if answered and (message.day != messages[index - 1].day or len(turns) >= MOST_TURNS):
            yield _joined(turns)
            turns = []
        turns.append((role, [message.text]))
    yield _joined(turns)


def _joined(turns: Iterable[tuple[Role, list[str]]]) -> Conversation:
    return tuple(Turn(role, "\n".join(texts)) for role, texts in turns)
