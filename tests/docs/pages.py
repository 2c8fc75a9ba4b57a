"""The manual's pages, and the code blocks in them."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:^ *<!-- not run: ([^\n]+) -->\s*?)?^( *)```(\w*)\n(.*?)^\2```$", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class Block(NamedTuple):
    language: str
    text: str
    excuse: str  # why it is not run; empty if it is


def blocks(page):
    found = BLOCK.findall(page.read_text("utf-8"))
    return [Block(kind, re.sub(f"(?m)^{indent}", "", text), excuse) for excuse, indent, kind, text in found]


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def section(page, title):
    """From the heading that starts so, to the next one of its rank or above."""
    heading = re.search(rf"^(#+) {re.escape(title)}.*\n", text := prose(page), re.MULTILINE)
    assert heading, f"{page.name} has no heading {title}"
    return heading[0] + re.split(rf"(?m)^#{{1,{len(heading[1])}}} ", text[heading.end() :])[0]
