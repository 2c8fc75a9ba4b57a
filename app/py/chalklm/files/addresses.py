"""What an address that a user typed, or a file refers to, stands for."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from chalklm.errors import ChalkError
from chalklm.files.contents import plain_name

HUB = "https://huggingface.co"
LONGEST_ADDRESS = 8000
REPOSITORY = r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*"


@dataclass(frozen=True)
class Address:
    name: str
    url: str  # of a zip, or, if it ends in a slash, of a folder of loose files
    repository: str | None = None  # on Hugging Face
    revision: str = "main"


def is_address(place: str) -> bool:
    """A name such as distilbert/distilgpt2 is a path if it could be one."""
    path = Path(place)
    return "://" in place or (len(path.parts) == 2 and not path.parent.exists() and path.suffix != ".zip")


def locate(text: str) -> Address:
    text = text.strip()
    if found := re.fullmatch(rf"(?:(?:https://)?huggingface\.co/)?({REPOSITORY})(?:/tree/(\w[\w.-]*))?/?", text):
        repository, revision = found[1], found[2] or "main"
        if "." not in repository.partition("/")[0] and not repository.endswith(".zip"):
            return Address(
                repository.partition("/")[2], f"{HUB}/{repository}/resolve/{revision}/", repository, revision
            )
    url = re.sub(rf"^({re.escape(HUB)}/{REPOSITORY})/blob/", r"\1/resolve/", text)  # from the page about a file
    url = re.sub(r"(?<=/)config\.json$", "", url)
    parts = _split(url)
    if parts is None:
        raise ChalkError(
            f"{text!r:.80} is not an address. Give one that begins with https://, "
            "or a Hugging Face repository such as distilbert/distilgpt2."
        )
    return Address(plain_name(unquote(parts.path.rstrip("/").rpartition("/")[2]) or parts.netloc), url)


def _split(url: str) -> SplitResult | None:
    """A backslash or a user name before the host can make an address seem to be another site's."""
    try:
        parts = urlsplit(url)
        web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    plain = url.isprintable() and len(url) <= LONGEST_ADDRESS and not re.search(r"[\\@ ]", parts.netloc)
    return parts if web and plain else None
