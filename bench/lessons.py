"""The runs that the lessons set up, read from the lessons themselves so that the two cannot drift apart."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from bench.options import value_of
from bench.paths import LESSONS

_SET_UP = re.compile(r"\]\((\?.*?)\)")
_TEXT = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def settings(address: str) -> dict[str, Any]:
    return {name: value_of(text) for name, text in parse_qsl(urlsplit(address).query)}


def set_ups() -> dict[str, list[dict[str, Any]]]:
    """For each lesson, what its buttons choose, in order. A `text` is given whole."""
    found = {}
    for page in sorted(LESSONS.glob("*.md")):
        source = page.read_text("utf-8")
        texts, links = dict(_TEXT.findall(source)), map(settings, _SET_UP.findall(source))
        found[page.stem.partition("-")[2]] = [
            link | {"text": texts[link["text"]]} if "text" in link else link for link in links
        ]
    return found
