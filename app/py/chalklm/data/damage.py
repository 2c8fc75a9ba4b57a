"""How a library's failure on a damaged file reaches the user."""

from collections.abc import Iterator
from contextlib import contextmanager

from chalklm.data.dataset import OtherFormat, Source
from chalklm.errors import ChalkError


@contextmanager
def parsing(source: Source, kind: str) -> Iterator[None]:
    """Parsers raise errors of every type on a damaged file, so all are taken to mean that."""
    try:
        yield
    except (ChalkError, MemoryError, OtherFormat):
        raise
    except Exception as error:
        raise ChalkError(f"{source.name} is a damaged or cut-off {kind}. Save or download it again.") from error
