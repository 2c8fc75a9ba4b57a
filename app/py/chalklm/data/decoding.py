"""Bytes to text."""

import io
import re

from chalklm.data.dataset import Dataset, NothingToRead, ReadOptions, Source, tidy
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

PART = 1 << 20
# What people still save text in. Each rarer code page would make the guess at a short file worse.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "utf-32-le"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("mac-roman", "koi8-r", "koi8-u", "big5hkscs", "euc_jis_2004", "gb18030", "iso2022_jp_2"),
)
CERTAIN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")  # by their form, or by a byte-order mark
DAMAGED = re.compile("[\udc80-\udcff]")  # as "surrogateescape" hands them on
FENCE = re.compile(r"\s*+```\w*+ *+$", re.MULTILINE)


def decoding(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[str]:
    """A few bytes that do not fit the encoding are left out and counted. More mean that it is the wrong one."""
    source.encoding = options.encoding or _guess(content, source)
    text, damaged, wide = "", 0, 0
    stream = io.BytesIO(content)
    try:
        reader = io.TextIOWrapper(stream, source.encoding, "surrogateescape")
        while part := reader.read(PART) + reader.readline(PART):
            if not part.isascii():
                part, count = DAMAGED.subn("", part if text else part.removeprefix("\ufeff"))
                damaged, wide = damaged + count, wide + len(part) - len(part.encode("ascii", "ignore"))
            text += tidy(part)  # in place, where joining parts would hold the text twice
            yield Step("reading", stream.tell() / len(content))
        if damaged > wide:
            raise UnicodeError
    except LookupError as error:
        raise ChalkError(f"There is no encoding called {source.encoding!r}. Try utf-8, utf-16 or cp1252.") from error
    except UnicodeError as error:
        raise ChalkError(
            f"{source.name} is not {source.encoding} text all the way through. "
            "Choose another encoding, or save it as UTF-8."
        ) from error
    dataset.leave_out(source, f"damaged bytes, which are not {source.encoding.upper()}", damaged)
    return text


def unfenced(text: str) -> str:
    """A table or JSON without the Markdown fence in which a chatbot gave it. Lines keep their numbers."""
    if (opening := FENCE.match(text)) and (closed := text.rstrip()).endswith("\n```"):
        return "\n" * opening[0].count("\n") + closed[opening.end() : -3]
    return text


def _guess(content: bytes, source: Source) -> str:
    import chardet

    guess = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS, compat_names=False)
    if guess["encoding"] is None and b"\0" in content:  # chardet goes by first bytes, and "BMW" begins like a picture
        kind = "a picture" if str(guess["mime_type"]).startswith("image/") else "binary data"
        why = f"is {kind} ({guess['mime_type']}), not text"
        raise NothingToRead(source.name, why, "Choose a file with text in it, or name its encoding.")
    encoding = guess["encoding"] or "utf-8"
    note = f"The encoding, {encoding}, is a guess. If some letters look wrong, choose another."
    if encoding not in CERTAIN and note not in source.notes:  # an e-book has many chapters
        source.notes.append(note)
    return encoding
