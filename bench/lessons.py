"""The runs that the lessons link to, read from the lessons themselves so that the two cannot drift apart."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from bench.options import value_of
from bench.paths import LESSONS

_LINK = re.compile(r"^\[([\w-]+)\]: (http\S+)$", re.MULTILINE)


def addresses() -> dict[str, str]:
    """Each link definition of the lessons, by its label."""
    return dict(found for page in sorted(LESSONS.glob("*.md")) for found in _LINK.findall(page.read_text("utf-8")))


def settings(address: str) -> dict[str, Any]:
    """A link's dataset, preset and changes."""
    return {name: value_of(text) for name, text in parse_qsl(urlsplit(address).query)}
