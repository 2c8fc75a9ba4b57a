"""Files to documents."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from chalklm.data.documents import Document
from chalklm.errors import ChalkError


@dataclass
class Dataset:
    documents: list[Document]


def read_files(files: Iterable[tuple[str, bytes]], *, lines: bool | None = None) -> Dataset:
    """Reads (name, content) pairs. `lines` makes each line of a plain text a document."""
    documents: list[Document] = []
    for name, content in files:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise ChalkError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error
        if not text.strip():
            raise ChalkError(f"{name} is empty. Choose a file with some text in it.")
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
        documents += [line for line in text.split("\n") if line.strip()] if lines else [text]
    return Dataset(documents)
