"""OpenDocument text, as LibreOffice saves it: a paragraph is a line."""

import io
import re
import zipfile

from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, NothingToRead, ReadOptions, Source, tidy
from chalklm.data.limits import refuse_oversize
from chalklm.data.plain import adding_text
from chalklm.data.readers.xml_events import events
from chalklm.jobs import Job, Step

SPACES = re.compile(r"[ \t\n\r]+")  # in the XML; those that were typed are elements
TYPED = {"s": " ", "tab": "\t", "line-break": "\n"}
MOST_SPACES = 1000
SKIPPED = {
    "annotation": "comments",
    "note": "footnotes",
    "tracked-changes": "deleted text",
    "table-of-content": "the table of contents",
    "image": "pictures",
    "desc": "descriptions of pictures",
}


def read(content: bytes, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    parts: list[str] = []
    paragraphs, size, skipped, depth, example = 0, 0, "", 0, ""
    with parsing(source, "OpenDocument file"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        _check_kind(archive, source)
        for some, done in events(archive, "content.xml"):
            written = []
            for kind, value, attributes in some:
                if skipped:
                    depth += (kind == "start") - (kind == "end")
                    example += f"{value[:200]} " if kind == "text" and len(example) < 200 else ""
                    if not depth:
                        dataset.leave_out(source, skipped, example=example)
                        skipped = ""
                elif kind == "text":
                    written.append(SPACES.sub(" ", value) if paragraphs else "")
                elif value in ("p", "h"):
                    paragraphs += 1 if kind == "start" else -1
                    written.append("\n" if kind == "end" or paragraphs > 1 else "")  # a text box lies in a paragraph
                elif kind == "start" and value in TYPED:
                    written.append(TYPED[value] * min(int(attributes.get("c", 1)), MOST_SPACES))
                elif kind == "start" and value in SKIPPED:
                    skipped, depth, example = SKIPPED[value], 1, ""
            parts.append("".join(written))
            refuse_oversize(source.name, size := size + len(parts[-1]), unpacked=True)
            yield Step("reading", done)
    yield from adding_text(tidy("".join(parts).replace("\xad", "").strip("\n")), source, options, dataset)


def _check_kind(archive: zipfile.ZipFile, source: Source) -> None:
    if b"opendocument.text" not in archive.read("mimetype"):
        raise NothingToRead(source.name, "is not a text document", "Save it as .odt, .xlsx, .csv or .txt.")
    manifest = "META-INF/manifest.xml"
    if manifest in archive.namelist() and b"encryption-data" in archive.read(manifest):
        raise NothingToRead(source.name, "is locked with a password", "Save a copy with none.")
