"""SRT and WebVTT: the words of each cue."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from chalklm.data.dataset import Dataset, OtherFormat, ReadOptions, Source, tidy
from chalklm.data.plain import adding_text
from chalklm.jobs import Job, Step

TIME = r"((?:\d{1,4}:)?\d\d?:\d\d?(?:[,.:]\d{1,4})?)"
TIMING = re.compile(rf"^[ \t]*+{TIME} *+--?> *+{TIME}.*", re.MULTILINE)
TAG = re.compile(r"<rt>[^<]*+</rt>|</?[A-Za-z][^<>\n]*+>|<\d[\d:.]*+>|\{\\[^{}\n]*+\}")
ENTITY = re.compile(r"&#?\w{1,10};")


class Cue(NamedTuple):
    timing: re.Match[str]
    text: str


def read(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    if not TIMING.search(text) and not text.lstrip().startswith("WEBVTT"):
        raise OtherFormat
    if text.count("\n") - 2 * text.count("\n\n") <= 1:  # each line end was doubled on its way between systems
        text = text.replace("\n\n", "\n")
    kept: list[str] = []
    ended, rolling = "", False
    for timing, marked in _cues(text, source, dataset):
        dataset.leave_out(source, "cue numbers and time codes", example=timing[0])
        bare, tags = TAG.subn("", marked)
        dataset.leave_out(source, "tags", tags, tag[0] if (tag := TAG.search(marked)) else "")
        said = ENTITY.sub(lambda entity: html.unescape(entity[0]), bare)
        lines = list(filter(None, map(str.strip, said.split("\n"))))
        # Automatic captions roll upwards: each cue begins with the last line of the one before.
        rolling |= "</c>" in marked
        if lines and kept and timing[1] == ended and lines[0] == kept[-1] and (rolling or len(lines) > 1):
            dataset.leave_out(source, "lines that are shown again as the captions roll", example=lines.pop(0))
            rolling = True
        kept += lines
        ended = timing[2]
        yield Step("reading", timing.end() / len(text))
    yield from adding_text(tidy("\n".join(kept)), source, options, dataset)


def _cues(text: str, source: Source, dataset: Dataset) -> Iterator[Cue]:
    timing, web = TIMING.search(text), text[:100].lstrip().startswith("WEBVTT")
    if heading := _without_label(text[: timing.start() if timing else len(text)], web).strip():
        dataset.leave_out(source, "headings, notes and styles", example=heading)
    while timing:
        following = TIMING.search(text, timing.end())
        body = _without_label(text[timing.end() : following.start()], web) if following else text[timing.end() :]
        if web:
            body, *others = re.split(r"\n\n(?=(?:NOTE|STYLE|REGION)\b)", body, maxsplit=1)
            dataset.leave_out(source, "headings, notes and styles", len(others), "".join(others))
        yield Cue(timing, body)
        timing = following


def _without_label(before: str, web: bool) -> str:
    """The line just above a timing may be its cue's number, or in WebVTT any name after an empty line."""
    rest, _, last = before.removesuffix("\n").rpartition("\n")
    apart = not rest.rpartition("\n")[2].strip() and "\n" in rest
    return rest if last.strip().isdigit() or (web and apart) else before
