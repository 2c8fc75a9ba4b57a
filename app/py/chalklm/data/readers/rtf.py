"""Rich Text, as WordPad and TextEdit save it."""

import re
from collections.abc import Iterator

from striprtf.striprtf import font_table_group, rtf_to_text

from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, ReadOptions, Source, tidy
from chalklm.data.decoding import decoding
from chalklm.data.limits import MAX_MARKUP_DEPTH
from chalklm.data.plain import adding_text
from chalklm.jobs import Job, Step

PART = 1 << 16
LONGEST_FONT = 500  # characters in the font table
HEXADECIMAL = re.compile(r"(?<![\\\w'])[0-9a-fA-F]{64}[0-9a-fA-F\s]*+(\})?")
BINARY = re.compile(rb"\\(?:\\|bin(\d{1,10}) ?)")
STRUCTURE = re.compile(r"\\[\\{}\n\r]|[{}]|\\par|\\(ansicpg|uc|f)\d{1,10}")


def read(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    source.plain = bool(options.plain)
    text = yield from (
        decoding(content, source, options, dataset) if source.plain else _stripping(content, source, dataset)
    )
    yield from adding_text(text, source, options, dataset)


def _stripping(content: bytes, source: Source, dataset: Dataset) -> Job[str]:
    marked, parts = _without_binary(content).decode("latin-1").lstrip("\xef\xbb\xbf \t\r\n"), []
    dataset.leave_out(source, "pictures", marked.count("\\pict"))
    # striprtf goes a character at a time, and its patterns for fonts and links take cubic time on a long line.
    # So it gets no picture's data, a font a line, and each link's address under another name that it passes over.
    marked = HEXADECIMAL.sub(lambda data: data[1] or data[0], marked).replace("\\fldinst", "\\fldtype")
    marked = re.sub("[\x80-\xff]", lambda byte: f"\\'{ord(byte[0]):02x}", marked)  # bytes of the file's code page
    fonts, encoding = font_table_group(marked), "mac_roman" if re.match(r"\{\\rtf1?\\mac", marked) else "cp1252"
    with parsing(source, "Rich Text file"):
        if max(map(len, fonts.split(";"))) > LONGEST_FONT:
            raise ValueError("No font has so long a name.")
        for settings, part, done in _parts(marked.replace(fonts, "", 1), max(PART, len(fonts))):
            whole = "{" + settings + fonts.replace(";", ";\n") + part + "}"
            parts.append(rtf_to_text(whole, encoding, "replace"))
            yield Step("reading", done)
    text = "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # an emoji comes in halves
    return tidy(text.replace("\xad", "").strip("\n"))


def _without_binary(content: bytes) -> bytes:
    """A picture may be raw bytes, braces among them, after a word that says how many."""
    parts, at = [], 0
    while found := BINARY.search(content, at):
        parts.append(content[at : found.start()] if found[1] else content[at : found.end()])
        at = found.end() + int(found[1] or 0)
    return b"".join([*parts, content[at:]])


def _parts(marked: str, size: int) -> Iterator[tuple[str, str, float]]:
    """Cuts the outer group between paragraphs or groups. With each part go the code page and font that it begins in."""
    settings: dict[str, str] = {}
    depth, start, opening = 0, 1, ""
    for found in STRUCTURE.finditer(marked):
        if depth == 1 and found[1]:
            settings[found[1]] = found[0]
        elif depth == 1 and found.start() - start >= size and found[0] in ("{", "\\par", "\\\n"):
            yield opening, marked[start : found.start()], start / len(marked)
            start, opening = found.start(), "".join(settings.values())
        depth += (found[0] == "{") - (found[0] == "}")
        if depth > MAX_MARKUP_DEPTH:
            raise ValueError("No program nests its groups so deep.")
        if not depth:
            break
    yield opening, marked[start:], 1.0
