"""Word documents: a paragraph is a line."""

import io
from collections.abc import Iterator
from typing import Any

from mammoth import documents, docx

from chalklm.data.dataset import Dataset, ReadOptions, Source, tidy
from chalklm.data.readers.damage import parsing
from chalklm.data.readers.plain import adding_text
from chalklm.jobs import Job


def read(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    # mammoth's own raw text drops line breaks, which would run the lines of a poem together.
    def words(element: Any) -> Iterator[str]:
        if isinstance(element, documents.Text):
            yield element.value
        elif isinstance(element, documents.Tab):
            yield "\t"
        elif isinstance(element, documents.Image):
            dataset.leave_out(source, "pictures")
        for child in getattr(element, "children", ()):
            yield from words(child)
        if isinstance(element, documents.Paragraph | documents.Break):
            yield "\n"

    with parsing(source, "Word file"):
        text = "".join(words(docx.read(io.BytesIO(content)).value))
    yield from adding_text(tidy(text.strip("\n")), source, options, dataset)
