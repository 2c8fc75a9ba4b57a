"""The text layer of a PDF."""

import io
import logging

import pypdf

from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, NothingToRead, ReadOptions, Source, tidy
from chalklm.data.limits import MAX_PDF_PAGES, refuse_oversize
from chalklm.data.plain import adding_text
from chalklm.data.readers.printed import joined, without_running_lines
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step

LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it logs each flaw that it reads past


def read(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    texts: list[str] = []
    size = 0
    with parsing(source, "PDF"):
        try:
            pages = pypdf.PdfReader(io.BytesIO(content)).pages
            if len(pages) > MAX_PDF_PAGES:
                raise ChalkError(f"{source.name} has more than the limit of {MAX_PDF_PAGES:,} pages. Use a part of it.")
            for number, page in enumerate(pages, 1):
                texts.append(page.extract_text().strip().translate(LIGATURES))
                size += len(texts[-1])
                refuse_oversize(source.name, size, unpacked=True)
                yield Step("reading", number / len(pages))
        except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError) as error:
            advice = "Open it and save a copy with no password, or paste its text."
            raise NothingToRead(source.name, "is a locked PDF", advice) from error
    if not any(texts):
        advice = "Run it through text recognition (OCR) first, or use the document that it was made from."
        raise NothingToRead(source.name, "has no text on any page, so it is probably scanned", advice)
    dataset.leave_out(source, "pages with no text, perhaps scanned", texts.count(""))
    source.plain = bool(options.plain)
    text = tidy("\n".join(filter(None, texts if source.plain else without_running_lines(texts, source, dataset))))
    yield from adding_text(text if source.plain else joined(text, source, dataset), source, options, dataset)
