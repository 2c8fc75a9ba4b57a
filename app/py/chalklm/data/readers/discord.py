"""Discord: its own data package, its API's messages, and the JSON, CSV and text of DiscordChatExporter."""

import re
from datetime import UTC, datetime

from chalklm.data.dataset import Dataset, OtherFormat, ReadOptions, Source
from chalklm.data.readers.chat_json import Entry, adding_chats, in_order
from chalklm.data.readers.chats import NOTICES, PLACEHOLDERS, Chats
from chalklm.data.readers.conversations import fold, fold_keys
from chalklm.data.readers.delimited import splitting
from chalklm.data.stamps import STAMP
from chalklm.jobs import Job, Step

SPOKEN = ("Default", "Reply", "0", "19")  # the types of message that someone typed
NOTICE = re.compile(  # in the forms that give no type
    r"(?:Pinned a message|Joined the server|Left the group|Started a thread|Started a call that lasted [\d,.]+ minutes"
    r"|(?:Added|Removed) .{1,40} (?:to|from) the group|Changed the channel icon)\.|Changed the channel name: .*"
)
EMOJI = re.compile(r"<a?(:\w{1,40}:)\d{1,25}>")
MENTION = re.compile(r"<([@#])[!&]?\d{1,25}>")
HEADING = re.compile(rf"\n\n({STAMP})(.*)$", re.MULTILINE)
ATTACHED = re.compile(r"^\{(?:Attachments|Embed|Stickers|Reactions|Components|Forwarded Message)\}$", re.MULTILINE)
CLOSING = re.compile(r"\n={20,}\nExported .*\n={20,}\s*\Z")


def from_json(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    def is_message(entry: Entry) -> bool:
        own = entry.keys() >= {"Timestamp", "Contents"}
        return own or (entry.keys() >= {"timestamp", "content"} and isinstance(entry.get("author"), dict))

    yield from adding_chats(text, Chats(source, options, dataset), is_message, _tell, _sent)


def from_csv(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    rows, _ = yield from splitting(text, source, "attachments")
    names = next((list(map(fold, row.cells)) for row in rows if len(row.filled()) > 2), [])
    if not {"content", "contents"}.intersection(names) or "attachments" not in names:
        raise OtherFormat
    chats, entries = Chats(source, options, dataset), []
    for row in rows:
        if row.filled():
            entries.append(dict(zip(names, row.cells, strict=False)))
        yield Step("reading", row.done)
    for entry in in_order(entries, _sent) if "contents" in names else entries:  # the package runs backwards
        _tell(chats, entry)
        yield Step("reading", 1.0)
    yield from chats.ending_chat()
    chats.end()


def from_text(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    chats, heading = Chats(source, options, dataset), HEADING.search(text)
    if heading is None:
        raise OtherFormat
    chats.leave_out(NOTICES, text[: heading.start()].strip("=\n"))
    closing = CLOSING.search(text, max(len(text) - 500, 0))
    end = closing.start() if closing else len(text)
    while heading:
        following = HEADING.search(text, heading.end(), end)
        said, *attached = ATTACHED.split(text[heading.end() : following.start() if following else end], maxsplit=1)
        if attached and said.strip():
            chats.leave_out(PLACEHOLDERS, attached[0])
        _tell(chats, {"author": heading[2].removesuffix(" (pinned)"), "date": heading[1], "content": said.strip()})
        heading = following
        yield Step("reading", heading.end() / end if heading else 1.0)
    yield from chats.ending_chat()
    chats.end()


def _tell(chats: Chats, entry: Entry) -> None:
    record = fold_keys(entry)
    said, author = record.get("content") or record.get("contents") or "", record.get("author") or ""
    if isinstance(author, dict):
        author = next(filter(None, map(author.get, ("nickname", "global_name", "name", "username"))), "")
    if record["type"] not in SPOKEN if "type" in record else NOTICE.fullmatch(said):
        return chats.leave_out(NOTICES, said)
    stamp = record.get("timestamp") or record.get("date") or ""
    chats.say(author, MENTION.sub(r"\1…", EMOJI.sub(r"\1", said)), re.split(r"[T ]", stamp, maxsplit=1)[0], stamp)


def _sent(entry: Entry) -> float:
    try:
        time = datetime.fromisoformat(entry.get("timestamp") or entry.get("Timestamp") or "")
    except ValueError:  # as a spreadsheet has saved it again. An id grows with time too
        return float(entry["id"]) if str(entry.get("id")).isdecimal() else 0.0
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
