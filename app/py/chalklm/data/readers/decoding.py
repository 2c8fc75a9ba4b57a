"""Bytes to text."""

import codecs
import io

from chalklm.data.dataset import NothingToRead, ReadOptions, Source, tidy
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

PART = 1 << 20
WESTERN_HEAD_START = 0.04  # in confidence: a few accents fit many code pages, and Windows-1252 is the commonest


def decoding(content: bytes, source: Source, options: ReadOptions) -> Job[str]:
    source.encoding = options.encoding or _detect(content, source)
    parts: list[str] = []
    stream = io.BytesIO(content)
    try:
        reader = io.TextIOWrapper(stream, source.encoding)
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


def _detect(content: bytes, source: Source) -> str:
    # chardet goes by a file's first bytes before anything else, and takes a text that begins "BMW" for a picture.
    # NUL bytes are valid UTF-8, but more than a stray few mean UTF-16.
    if content.count(0) <= 1 + len(content) // 200 and _is_utf8(content):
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


def _is_utf8(content: bytes) -> bool:
    try:
        for _ in codecs.iterdecode((content[at : at + PART] for at in range(0, len(content), PART)), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True
