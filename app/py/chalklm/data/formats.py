"""The formats that can be read: how each is known, and which function of `readers/` reads it."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePosixPath

from chalklm.data.stamps import STAMP
from chalklm.jobs import Job

OPENING = 4000  # characters in which a text shows its format


@dataclass(frozen=True)
class Format:
    name: str
    reader: str  # "module.function", imported on first use
    endings: tuple[str, ...] = ()
    start: str | None = None  # a pattern that the file begins with
    members: tuple[str, ...] = ()  # files that the zip holds
    marks: tuple[str, ...] = ()  # patterns that are all somewhere in the text
    path: str = ""  # a pattern in the file's name

    @property
    def read(self) -> Callable[..., Job[None]]:
        module, _, function = self.reader.rpartition(".")
        read: Callable[..., Job[None]] = getattr(import_module(f".{module}", "chalklm.data.readers"), function)
        return read

    def shows_in(self, name: str, text: str, members: Collection[str] = ()) -> bool:
        if self.start is None or not re.match(self.start, text[:OPENING]) or not re.search(self.path, name):
            return False
        return all(member in members for member in self.members) and all(re.search(mark, text) for mark in self.marks)


ZIP = r"PK(\x03\x04|\x05\x06)"
JSON = r"\s*(```\w*\s*)?[\[{]"
HTML = r"(?is)\s*+(<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+<(!doctype html|html)\b"
FIRST_LINES = r"\s*+(.*+\n\s*+){0,3}?"  # which may be a title
TELEGRAM = r'"type"\s*:\s*"(message|service)"'
DISCORD = r"(?i:\W?(AuthorID\W+Author\W+Date\W+Content|ID\W+Timestamp\W+Contents)\W+Attachments)"
AUTHOR = r'"author"\s*:\s*\{'
CUE = r"[ \t]*(\d+:)?\d\d?:\d\d[,.]\d+ *-->"

# Their readers take bytes, and they are known by those alone.
BINARY = (
    Format("pdf", "pdf.read", (".pdf",), "%PDF-"),
    Format("pdf", "pdf.read", start=r"(?s).{0,1019}%PDF-", path=r"(?i)\.pdf\s*$"),
    Format("parquet", "parquet.read", (".parquet",), r"PAR1\x15"),
    Format("docx", "word.read", (".docx",), ZIP, ("word/document.xml",)),
    Format("docx", "word.read", start=ZIP, members=("word/document2.xml",)),
    Format("xlsx", "excel.read", (".xlsx",), ZIP, ("xl/workbook.xml",)),
    Format("epub", "epub.read", (".epub",), ZIP, ("META-INF/container.xml",)),
    Format("odt", "opendocument.read", (".odt",), ZIP, ("mimetype", "content.xml")),
    Format("rtf", "rtf.read", start=r"(\xef\xbb\xbf)?\s*\{\\rtf"),
)
# Their readers take text. One that finds it to be something else after all raises OtherFormat, and the next is tried.
CHATS = (
    Format("WhatsApp", "whatsapp.read", start=FIRST_LINES + STAMP),
    Format("Telegram", "chat_json.telegram", start=JSON, marks=(TELEGRAM, '"date')),
    Format("Instagram/Messenger", "chat_json.meta", start=JSON, marks=('"sender_name"', '"timestamp_ms"')),
    Format("Messenger", "chat_json.meta", start=JSON, marks=('"senderName"', '"participants"')),
    Format("Discord", "discord.from_json", start=JSON, marks=(AUTHOR, '"timestamp"', '"(guild|attachments)"')),
    Format("Discord", "discord.from_json", start=JSON, marks=('"Contents"', '"Timestamp"')),
    Format("Discord", "discord.from_csv", start=FIRST_LINES + DISCORD),
    Format("Discord", "discord.from_text", start=r"\s*={20,}\s+Guild: "),
    Format("ChatGPT", "chatgpt.read", start=JSON, marks=('"mapping"', AUTHOR, '"parent"')),
    Format("Telegram", "chat_html.telegram", start=HTML, marks=('"message default', "from_name")),
    Format("Instagram/Messenger", "chat_html.meta", start=HTML, marks=("_a6-p",), path=r"^[^/]*$|message"),
    Format("Discord", "chat_html.discord", start=HTML, marks=("chatlog__content",)),
)
TEXT = (
    *CHATS,
    Format("vtt", "subtitles.read", (".vtt",), r"\s*WEBVTT"),
    Format("srt", "subtitles.read", (".srt",), FIRST_LINES + CUE),
    Format("html", "html_pages.read", (".html", ".htm", ".xhtml"), HTML),
    Format("transcript", "transcripts.read", start=r"(?i)\s*(###\s?(human|user|system)\s?:|<\|im_start\|>)"),
    Format("csv", "delimited.read", (".csv", ".tsv", ".tab")),
    Format("json", "json_files.read", (".json",)),
    Format("jsonl", "json_files.read", (".jsonl", ".ndjson")),
)
PLAIN = Format("text", ".plain.adding_text")  # from the folder above, which every visit has


def ending_of(name: str) -> str:
    return PurePosixPath(name.strip()).suffix.lower()


def binary_format(name: str, content: bytes, members: Collection[str]) -> Format | None:
    opening = content[:OPENING].decode("latin-1")
    return next((each for each in BINARY if each.shows_in(name, opening, members)), None)


def text_formats(name: str, text: str) -> Iterator[Format]:
    """The likeliest first: what the text shows, then what its name says."""
    yield from (each for each in TEXT if each.shows_in(name, text))
    yield from (each for each in TEXT if ending_of(name) in each.endings)
    yield PLAIN
