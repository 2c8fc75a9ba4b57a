"""The manual's pages, and the code blocks in them."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"(?:^ *<!-- (not run|run by|file): ([^\n]+) -->\s*?)?^( *)```(\w*)\n(.*?)^\3```$", re.MULTILINE | re.DOTALL
)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class Block(NamedTuple):
    """A comment above a block may say `file: NAME`, `run by: TEST FILE` or `not run: REASON`."""

    language: str
    text: str
    mark: str
    detail: str


def blocks(page):
    found = BLOCK.findall(page.read_text("utf-8"))
    return [Block(kind, re.sub(f"(?m)^{indent}", "", text), mark, detail) for mark, detail, indent, kind, text in found]


def block_for(test, language=None):
    """The text of the one block that is left to this file of tests."""
    marked = ("run by", Path(test).relative_to(ROOT).as_posix())
    [text] = [b.text for page in PAGES for b in blocks(page) if b[2:] == marked and language in (None, b.language)]
    return text


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def section(page, title):
    """From the heading that starts so, to the next one of its rank or above."""
    heading = re.search(rf"^(#+) {re.escape(title)}.*\n", text := prose(page), re.MULTILINE)
    assert heading, f"{page.name} has no heading {title}"
    return heading[0] + re.split(rf"(?m)^#{{1,{len(heading[1])}}} ", text[heading.end() :])[0]
