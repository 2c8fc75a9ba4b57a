"""Bytes to text."""

import codecs
import io
import re

from chalklm.data.dataset import Dataset, NothingToRead, ReadOptions, Source, tidy
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

PART = 1 << 20
WESTERN_HEAD_START = 0.04  # in confidence: a few accents fit many code pages, and Windows-1252 is the commonest
FENCE = re.compile(r"\s*```\w* *$", re.MULTILINE)


def decoding(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[str]:
    stray = _stray_bytes(content)
    source.encoding = options.encoding or _detect(content, source, is_utf8=stray is not None)
    damaged = stray if stray and source.encoding == "utf-8" else 0
    dataset.leave_out(source, "damaged bytes, which are not UTF-8", damaged)
    parts: list[str] = []
    stream = io.BytesIO(content)
    try:
        reader = io.TextIOWrapper(stream, source.encoding, "ignore" if damaged else "strict")
        while part := reader.read(PART) + reader.readline(PART):
            parts.append(tidy(part if parts else part.removeprefix("\ufeff")))
            yield Step("reading", stream.tell() / len(content))
    except LookupError as error:
        raise ChalkError(f"There is no encoding called {source.encoding!r}. Try utf-8, utf-16 or cp1252.") from error
    except UnicodeError as error:
        raise ChalkError(
            f"{source.name} is not {source.encoding} text all the way through. "
            "Choose another encoding, or save it as UTF-8."
        ) from error
    return "".join(parts)


def unfenced(text: str) -> str:
    """A table or JSON without the Markdown fence in which a chatbot gave it. Lines keep their numbers."""
    if (opening := FENCE.match(text)) and (closed := text.rstrip()).endswith("\n```"):
        return "\n" * opening[0].count("\n") + closed[opening.end() : -3]
    return text


def _detect(content: bytes, source: Source, *, is_utf8: bool) -> str:
    # chardet goes by a file's first bytes before anything else, and takes a text that begins "BMW" for a picture.
    # NUL bytes are valid UTF-8, but more than a stray few mean UTF-16.
    if is_utf8 and content.count(0) <= 1 + len(content) // 200:
        return "utf-8"
    import chardet

    guesses = chardet.detect_all(
        content,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content),
        prefer_superset=True,
        compat_names=False,
    )
    best = max(guesses, key=lambda guess: guess["confidence"] + WESTERN_HEAD_START * (guess["encoding"] == "cp1252"))
    if best["encoding"] is None:
        kind = "a picture" if str(best["mime_type"]).startswith("image/") else "binary data"
        why = f"is {kind} ({best['mime_type']}), not text"
        raise NothingToRead(source.name, why, "Choose a file with text in it, or name its encoding.")
    return best["encoding"]


def _stray_bytes(content: bytes) -> int | None:
    """How many bytes are not UTF-8, or None if they outnumber its characters past ASCII, as in any other encoding."""
    stray, wide = len(content), 0
    for part in codecs.iterdecode((content[at : at + PART] for at in range(0, len(content), PART)), "utf-8", "ignore"):
        stray -= len(part.encode())
        wide += len(part) - len(part.encode("ascii", "ignore"))
    return stray if stray <= wide else None
