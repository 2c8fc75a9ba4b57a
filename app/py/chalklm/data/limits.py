"""How much the readers take. Past these they refuse, before the memory is spent."""

from chalklm.errors import ChalkError
from chalklm.sizes import format_bytes, format_excess

MAX_BYTES = 100_000_000  # of the files together; again of all that they unpack to; and again of their text
MAX_DOCUMENTS = 2_000_000
MAX_LINES = 10_000_000  # of a table or of JSON Lines, empty ones too
MAX_JSON_CONTAINERS = 6_000_000  # lists and objects in one value; 100 MB of the shortest conversations has 5 million
MAX_JSON_VALUES = 20_000_000
MAX_MARKUP_DEPTH = 1000  # of XML and Rich Text
MAX_FILES = 10_000  # counting those inside zips
MAX_ZIP_DEPTH = 3
MAX_COLUMNS = 1000
MAX_PDF_PAGES = 5000


def refuse_oversize(name: str, size: int, unpacked: bool = False) -> None:
    if size > MAX_BYTES:
        excess = format_excess(size, MAX_BYTES)
        cause = f"{name} unpacks to {excess}" if unpacked else f"{name} brings the data to {excess}"
        raise ChalkError(f"{cause}, and the limit is {format_bytes(MAX_BYTES)}. Use a part of it.")


def refuse_more(name: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ChalkError(f"{name} holds more than the limit of {limit:,} {what}. Use a part of it.")
