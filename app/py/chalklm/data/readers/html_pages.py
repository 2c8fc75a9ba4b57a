"""Web pages: the words that a browser would show, with a line for each paragraph."""

import re
from html.parser import HTMLParser

from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, ReadOptions, Source, tidy
from chalklm.data.plain import adding_text
from chalklm.jobs import Job, Step

Attributes = list[tuple[str, str | None]]

FED = 1 << 16  # characters at a time
LONGEST_UNCLOSED = 2000
SPACES = re.compile(r"[ \t\n\r\f]+")
QUOTED = re.compile(r"""(?<==)(?:"[^"]*+"?|'[^']*+'?)""")
BLOCKS = frozenset(
    "address article aside blockquote body caption dd details div dl dt fieldset figcaption figure footer form "  # noqa: SIM905
    "h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary table tr ul".split()
)
SKIPPED = {
    **dict.fromkeys(("script", "style", "template", "noscript", "iframe", "xml"), "scripts and styles"),
    **dict.fromkeys(("nav", "select", "button"), "menus and buttons"),
    "svg": "pictures",
    "title": "the title of the window",
}


def read(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    yield from adding_text((yield from stripping(text, source, dataset)), source, options, dataset)


def stripping(text: str, source: Source, dataset: Dataset) -> Job[str]:
    page = _Page(source, dataset)
    yield from feeding(page, text, source, dataset)
    page.end_line()
    page.end_skip()
    return tidy("\n".join(page.lines).strip("\n"))


def feeding(parser: HTMLParser, text: str, source: Source, dataset: Dataset) -> Job[None]:
    at = 0
    with parsing(source, "web page"):
        while at < len(text) and not _is_endless(parser):
            size = max(FED, len(parser.rawdata))  # it scans an unfinished tag again each time
            parser.feed(text[at : at + size])
            at += size
            yield Step("reading", min(at / len(text), 1.0))
        if len(parser.rawdata) > LONGEST_UNCLOSED:  # which some Pythons would take quadratic time over
            dataset.leave_out(source, "a tag or comment that never ends, and all after it", example=parser.rawdata)
        else:
            parser.close()


def _is_endless(parser: HTMLParser) -> bool:
    """Whether it is in a tag of thousands of attributes, each of which costs it hundreds of bytes."""
    if len(parser.rawdata) < FED or parser.cdata_elem or not parser.rawdata[1].isalpha():
        return False
    return len(re.findall(r"[\s/=]+", QUOTED.sub("", parser.rawdata)[:FED])) > 5000


class _Page(HTMLParser):
    def __init__(self, source: Source, dataset: Dataset) -> None:
        super().__init__()
        self.source, self.dataset = source, dataset
        self.lines: list[str] = []
        self.line: list[str] = []
        self.preformatted = 0
        self.skipped, self.depth, self.example = "", 0, ""  # the tag being skipped, and how many of it are open
        self.annotating = False  # in the reading aid above a Japanese or Chinese word

    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        if self.skipped:
            self.depth += tag == self.skipped
        elif tag in SKIPPED or (tag in ("div", "span", "section") and _is_hidden(dict(attrs))):
            self.skipped, self.depth, self.example = tag, 1, ""
        elif tag == "img":
            self.dataset.leave_out(self.source, "pictures", example=dict(attrs).get("alt") or "")
        elif tag == "br":
            self.end_line(even_if_empty=True)
        elif tag in ("td", "th"):
            self.line.append(" ")
        elif tag in BLOCKS:
            self.end_line()
            self.preformatted += tag == "pre"
        self.annotating |= tag in ("rt", "rp")

    def handle_endtag(self, tag: str) -> None:
        self.annotating &= tag not in ("rt", "rp", "ruby", "p")
        if self.skipped:
            self.depth -= tag == self.skipped
            if not self.depth:
                self.end_skip()
        elif tag in BLOCKS:
            self.end_line()
            self.preformatted -= tag == "pre" and self.preformatted > 0

    def handle_data(self, data: str) -> None:
        if self.skipped:
            self.example += data[:200] if len(self.example) < 200 else ""
        elif not self.annotating:
            self.line.append(data.replace("\xad", ""))

    def end_skip(self) -> None:
        if self.skipped:
            self.dataset.leave_out(self.source, SKIPPED.get(self.skipped, "hidden parts"), example=self.example)
        self.skipped = ""

    def end_line(self, *, even_if_empty: bool = False) -> None:
        line, self.line = "".join(self.line), []
        line = line.strip("\n") if self.preformatted else SPACES.sub(" ", line).strip(" ")
        if line.strip() or even_if_empty:
            self.lines.append(line)


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    return "hidden" in attributes or "display:none" in (attributes.get("style") or "").replace(" ", "")
