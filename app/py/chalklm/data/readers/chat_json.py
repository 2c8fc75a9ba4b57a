"""The JSON that Telegram, Instagram and Messenger export."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, OtherFormat, ReadOptions, Source, tidy
from chalklm.data.decoding import unfenced
from chalklm.data.readers.chats import NOTICES, PLACEHOLDERS, Chats
from chalklm.data.readers.json_values import parsing_json
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

Entry = dict[str, Any]

DAY_MILLISECONDS = 86_400_000
# Meta writes these as if someone had typed them.
META_NOTICE = re.compile(
    r"(?:[^\n.!?]{1,60} )?(?:[Ll]iked a message|[Rr]eacted \S+ to your message|unsent a message)\.?"
    r"|[^\n.!?]{1,60} (?:sent an attachment|shared a story|sent a (?:photo|voice message|sticker|link|live location)"
    r"|missed (?:a|an|your)(?: video| audio)? (?:call|chat)(?: from [^\n]{1,60})?"
    r"|started (?:a video chat|an audio call)"
    r"|(?:created|left|named) the group[^\n]{0,100}|added [^\n]{1,100} to the group"
    r"|changed the (?:group photo|theme[^\n]{0,60})|set (?:your|the|their own|her own|his own) nickname[^\n]{0,100})\."
    r"|You are now connected on Messenger\.?"
)


def telegram(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    def tell(chats: Chats, entry: Entry) -> None:
        if entry["type"] != "message":
            return chats.leave_out(NOTICES, str(entry.get("action", "")))
        parts = entry.get("text") or ""  # with any bold word or link in it, a text is a list of its parts
        said = parts if isinstance(parts, str) else "".join(p if isinstance(p, str) else p["text"] for p in parts)
        stamp = entry.get("date") or ""
        chats.say(entry.get("from") or "Deleted Account", said, stamp[:10], stamp)

    def is_message(entry: Entry) -> bool:
        return (
            entry.get("type") in ("message", "service")
            and "text" in entry
            and ("date" in entry or "date_unixtime" in entry)
        )

    yield from adding_chats(text, Chats(source, options, dataset), is_message, tell)


def meta(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    """Instagram's and Messenger's, and the other spelling in which Messenger exports its encrypted chats."""

    def sent(entry: Entry) -> int:
        return int(float(entry.get("timestamp_ms") or entry.get("timestamp") or 0))

    def tell(chats: Chats, entry: Entry) -> None:
        if "senderName" in entry:
            speaker, said = entry["senderName"], entry.get("text")
        else:
            speaker, said = _mended(entry.get("sender_name") or ""), _mended(entry.get("content") or "")
        said = said or ""
        if entry.get("is_unsent") or entry.get("isUnsent") or entry.get("type") == "placeholder":
            chats.leave_out(PLACEHOLDERS, said)
        elif entry.keys() & {"call_duration", "users"} or META_NOTICE.fullmatch(said.strip()):
            chats.leave_out(NOTICES, said)
        else:
            chats.say(speaker or "", said, str(sent(entry) // DAY_MILLISECONDS), str(sent(entry)))

    def is_message(entry: Entry) -> bool:
        return entry.keys() >= {"sender_name", "timestamp_ms"} or entry.keys() >= {"senderName", "timestamp"}

    yield from adding_chats(text, Chats(source, options, dataset), is_message, tell, sent)


def adding_chats(
    text: str,
    chats: Chats,
    is_message: Callable[[Entry], bool],
    tell: Callable[[Chats, Entry], None],
    sent: Callable[[Entry], float] | None = None,
) -> Job[None]:
    """Each list of messages in the JSON is a chat, wherever it lies."""
    threads = list(_lists((yield from parsing_export(text, chats.source)), is_message))
    if not threads:
        raise OtherFormat
    with parsing(chats.source, "chat export"):
        for number, thread in enumerate(threads):
            for index, entry in enumerate(in_order(thread, sent) if sent else thread):
                tell(chats, entry)
                yield Step("reading", (number + index / len(thread)) / len(threads))
            yield from chats.ending_chat()
    chats.end()


def parsing_export(text: str, source: Source) -> Job[Any]:
    try:
        return (yield from parsing_json(unfenced(text), source.name))
    except ChalkError as error:
        if source.name.lower().endswith((".json", ".jsonl", ".ndjson")):
            raise OtherFormat from error  # it may be JSON Lines, whose reader will say so if it is broken
        raise


def in_order(entries: list[Entry], sent: Callable[[Entry], float]) -> list[Entry]:
    """Oldest first. In a list that runs backwards, so do messages with the same time."""
    backwards = len(entries) > 1 and sent(entries[0]) > sent(entries[-1])
    return sorted(entries[::-1] if backwards else entries, key=sent)


def _lists(value: Any, is_message: Callable[[Entry], bool]) -> Iterator[list[Entry]]:
    if isinstance(value, list) and any(isinstance(entry, dict) and is_message(entry) for entry in value[:5]):
        yield [entry for entry in value if entry]
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            if inner and not isinstance(inner, str):
                yield from _lists(inner, is_message)


def _mended(text: str) -> str:
    """Meta escapes each byte of UTF-8 as a character of its own. A file that someone has mended stays as it is."""
    with contextlib.suppress(UnicodeError):
        return tidy(text).encode("latin-1").decode()
    return text
