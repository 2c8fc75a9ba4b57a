"""What the browser lends the readers, and how a library's failure reaches the user."""

import logging
import warnings
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from chalklm.data.dataset import Source
from chalklm.errors import ChalkError
from chalklm.jobs import Job, wait_for

# The browser sets both. It fetches a library on first use, and reads Parquet in JavaScript.
fetch_library: Callable[[str], Awaitable[object]] | None = None
parquet_to_json_lines: Callable[[bytes, int], Awaitable[str | None]] | None = None  # None: past this many bytes

logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def library(name: str) -> Job[None]:
    """After this, the library can be imported."""
    if fetch_library is not None:
        yield from wait_for(fetch_library(name))


@contextmanager
def parsing(source: Source, kind: str) -> Iterator[None]:
    """Parsers raise errors of every type on a damaged file, so all are taken to mean that."""
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        yield
    except (ChalkError, MemoryError):
        raise
    except Exception as error:
        raise ChalkError(f"{source.name} is a damaged or cut-off {kind}. Save or download it again.") from error
