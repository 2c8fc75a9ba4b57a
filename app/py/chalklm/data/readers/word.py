"""Word documents: a paragraph is a line."""

import io
from collections.abc import Iterator
from typing import Any

from mammoth import documents, docx

from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, ReadOptions, Source, tidy
from chalklm.data.plain import adding_text
from chalklm.jobs import Job, Step


def read(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    # mammoth's own raw text drops line breaks, which would run the lines of a poem together.
    def words(element: Any) -> Iterator[str]:
        if isinstance(element, documents.Text):
            yield element.value
        elif isinstance(element, documents.Tab):
            yield "\t"
        elif isinstance(element, documents.Image):
            dataset.leave_out(source, "pictures", example=element.alt_text or "")
        for child in getattr(element, "children", ()):
            yield from words(child)
        if isinstance(element, documents.Paragraph | documents.Break):
            yield "\n"

    yield Step("opening", 0.0)
    with parsing(source, "Word file"):
        text = "".join(words(docx.read(io.BytesIO(content)).value))
    yield from adding_text(tidy(text.strip("\n")), source, options, dataset)
