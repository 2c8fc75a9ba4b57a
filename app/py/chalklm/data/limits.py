"""How much the readers take. Past these they refuse, before the memory is spent."""

from chalklm.errors import ChalkError

MAX_BYTES = 100_000_000  # of the files together; again of all that they unpack to; and again of their text
MAX_DOCUMENTS = 2_000_000
MAX_FILES = 10_000  # counting those inside zips
MAX_ZIP_DEPTH = 3
MAX_COLUMNS = 1000
MAX_PDF_PAGES = 5000


def refuse_oversize(name: str, size: int, verb: str = "brings the data to") -> None:
    if size > MAX_BYTES:
        raise ChalkError(
            f"{name} {verb} {size / 1e6:,.1f} MB, and the limit is {MAX_BYTES // 10**6} MB. Use a part of it."
        )
