"""The web pages that Telegram, Instagram, Messenger and DiscordChatExporter export, read by their class names."""

from dataclasses import dataclass
from html.parser import HTMLParser

from chalklm.data.dataset import Dataset, OtherFormat, ReadOptions, Source
from chalklm.data.readers.chat_json import META_NOTICE
from chalklm.data.readers.chats import NOTICES, Chats
from chalklm.data.readers.html_pages import Attributes, feeding
from chalklm.jobs import Job, Step


@dataclass(frozen=True)
class Layout:
    speakers: set[str]  # a message with no name above it is the last speaker's
    text: str
    skipped: set[str]  # inside a name or a text
    backwards: bool = False


def telegram(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    return _adding(text, Layout({"from_name"}, "text", {"details"}), Chats(source, options, dataset))


def meta(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    return _adding(text, Layout({"_a6-h"}, "_a6-p", {"_a6-q"}, backwards=True), Chats(source, options, dataset))


def discord(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    layout = Layout({"chatlog__author", "chatlog__author-name"}, "chatlog__content", {"chatlog__edited-timestamp"})
    return _adding(text, layout, Chats(source, options, dataset))


def _adding(text: str, layout: Layout, chats: Chats) -> Job[None]:
    page = _ChatPage(layout)
    yield from feeding(page, text, chats.source, chats.dataset)
    if not page.messages:
        raise OtherFormat
    for speaker, said in reversed(page.messages) if layout.backwards else page.messages:
        if layout.backwards and META_NOTICE.fullmatch(said):
            chats.leave_out(NOTICES, said)
        else:
            chats.say(speaker, said)
        yield Step("reading", 1.0)
    yield from chats.ending_chat()
    chats.end()


class _ChatPage(HTMLParser):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout, self.speaker, self.forwarded = layout, "", False
        self.messages: list[tuple[str, str]] = []
        self.parts: list[str] = []
        self.naming = False  # whether the parts are a name
        self.open: list[bool] = []  # for each element that is open in a name or a text, whether it is skipped

    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        attributes = dict(attrs)
        classes = set((attributes.get("class") or "").split())
        self.forwarded |= "forwarded" in classes  # Telegram then names whoever first wrote it
        if tag in ("br", "img", "source", "hr", "wbr", "input"):
            emoji = attributes.get("alt") if "chatlog__emoji" in classes else ""
            self.handle_data("\n" if tag == "br" else emoji or "")
        elif self.open:
            self.handle_data("\n" if tag == "div" and self.parts and self.parts[-1] != "\n" else "")
            self.open.append(self.open[-1] or tag in ("audio", "video") or bool(classes & self.layout.skipped))
        elif classes & self.layout.speakers or (self.layout.text in classes and "bold" not in classes):  # a title
            self.open, self.parts, self.naming = [False], [], self.layout.text not in classes

    def handle_startendtag(self, tag: str, attrs: Attributes) -> None:
        depth = len(self.open)
        self.handle_starttag(tag, attrs)
        del self.open[depth:]

    def handle_endtag(self, tag: str) -> None:
        if len(self.open) == 1:
            found = "".join(self.parts).strip()
            if not self.naming:
                self.messages.append((self.speaker, found))
            elif not self.forwarded:
                self.speaker = found
            self.forwarded = False
        del self.open[-1:]

    def handle_data(self, data: str) -> None:
        if data and self.open and not self.open[-1]:
            self.parts.append(data)
