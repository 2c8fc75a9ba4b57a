"""Files to documents: which reader a file needs, and the files inside zips."""

import io
import zipfile
from collections.abc import Awaitable, Callable, Iterable
from importlib import import_module
from itertools import islice
from pathlib import Path, PurePosixPath

from chalklm.data import limits
from chalklm.data.dataset import Dataset, NothingToRead, ReadOptions, Source
from chalklm.data.readers.damage import parsing
from chalklm.errors import ChalkError
from chalklm.jobs import Job, finish

File = tuple[str, bytes]  # its name and content
# The browser's own: a file to JSON Lines, or to None if it unpacks past the limits.
ParquetReader = Callable[[bytes], Awaitable[str | None]]

READERS = {
    "text": "plain",
    "csv": "delimited",
    "json": "json_files",
    "jsonl": "json_files",
    "xlsx": "excel",
    "docx": "word",
    "pdf": "pdf",
    "parquet": "parquet",
}
BY_ENDING = {".csv": "csv", ".tsv": "csv", ".tab": "csv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl"}
BY_START = {b"%PDF-": "pdf", b"PAR1\x15": "parquet", b"PK\x03\x04": "zip", b"PK\x05\x06": "zip"}
BY_MEMBER = {"word/document.xml": "docx", "word/document2.xml": "docx", "xl/workbook.xml": "xlsx"}
REFUSED_STARTS = {b"\xd0\xcf\x11\xe0": "is an old or password-locked Office file", b"{\\rtf": "is a Rich Text file"}
OTHER_PACKAGES = {"mimetype", "[Content_Types].xml", "Index/Document.iwa"}  # OpenDocument, EPUB, PowerPoint, Pages
SAVE_AS = "Save it, with no password, as .docx, .xlsx or .txt."


def read_files(
    files: Iterable[File],
    *,
    encoding: str | None = None,
    column: str | None = None,
    header: bool | None = None,
    lines: bool | None = None,
) -> Dataset:
    """Reads (name, content) pairs. An option left as None is worked out from each file."""
    return finish(reading_files(list(files), ReadOptions(encoding, column, header, lines)))


def load_paths(paths: Iterable[Path]) -> list[File]:
    """Files from disk, refused by their size before any is opened."""
    try:
        paths = list(paths)
        _check_sizes((path.name, path.stat().st_size) for path in paths)
        return [(path.name, path.read_bytes()) for path in paths]
    except OSError as error:
        raise ChalkError(f"{error.filename} cannot be read ({error.strerror}). Check the path.") from error


def reading_files(files: list[File], options: ReadOptions, read_parquet: ParquetReader | None = None) -> Job[Dataset]:
    _check_sizes((name, len(content)) for name, content in files)
    reading = _Reading(options, read_parquet)
    for name, content in files:
        yield from reading.file(Source(name), content, depth=0)
    return reading.dataset


def _check_sizes(sizes: Iterable[tuple[str, int]]) -> None:
    total = 0
    for name, size in sizes:
        total += size
        limits.refuse_oversize(name, total)


class _Reading:
    def __init__(self, options: ReadOptions, read_parquet: ParquetReader | None) -> None:
        self.options, self.read_parquet = options, read_parquet
        self.dataset = Dataset()
        self.unpacked_bytes = 0
        self.unpacked_files = 0

    def file(self, source: Source, content: bytes, depth: int) -> Job[None]:
        for start, why in REFUSED_STARTS.items():
            if content.startswith(start):
                raise NothingToRead(source.name, why, SAVE_AS)
        omissions = len(self.dataset.left_out)
        ending = PurePosixPath(source.name.strip()).suffix.lower()
        source.format = next(
            (f for start, f in BY_START.items() if content.startswith(start)), BY_ENDING.get(ending, "text")
        )
        if ending == ".pdf" and b"%PDF-" in content[:1024]:
            source.format = "pdf"
        if source.format == "zip":
            yield from self._zip(source, content, depth)
        elif content and source.format == "text" and ending in (".pdf", ".docx", ".xlsx", ".parquet", ".zip"):
            raise NothingToRead(
                source.name, f"is not really a {ending} file", "Save it again, or rename it .txt if it is text."
            )
        if source.format != "zip":
            reader = import_module(f"chalklm.data.readers.{READERS[source.format]}")
            lent = [self.read_parquet] if source.format == "parquet" else []
            yield from reader.read(content, source, self.options, self.dataset, *lent)
            self.dataset.sources += [source] if source.documents else []
        if not source.documents:
            omitted = islice(reversed(self.dataset.left_out), len(self.dataset.left_out) - omissions)
            reasons = list(dict.fromkeys(why for _, why in omitted if not why.startswith("empty")))[:3]
            why = f"has no text to use (left out: {'; '.join(reasons)})" if reasons else "is empty"
            raise NothingToRead(source.name, why, "Choose a file with some text in it.")

    def _zip(self, source: Source, content: bytes, depth: int) -> Job[None]:
        """Reads a zip's members, or sets the format if it is an Office file."""
        # Counted by their marks, since zipfile would first make an object for each.
        if self.unpacked_files + content.count(b"PK\x01\x02") > limits.MAX_FILES:
            raise ChalkError(f"{source.name} holds more than the limit of {limits.MAX_FILES:,} files. Use fewer.")
        with parsing(source, "zip"):
            archive = zipfile.ZipFile(io.BytesIO(content))
        # zipfile never yields more than the size that a member declares.
        self.unpacked_bytes += sum(member.file_size for member in archive.infolist())
        self.unpacked_files += len(archive.infolist())
        limits.refuse_oversize(source.name, self.unpacked_bytes, "unpacks to")
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
            raise ChalkError(f"{source.name} uses an unusual kind of compression. Unpack it, and choose its files.")
        names = set(archive.namelist())
        source.format = next((BY_MEMBER[name] for name in BY_MEMBER if name in names), "zip")
        if source.format != "zip":
            return
        if names & OTHER_PACKAGES:
            raise NothingToRead(source.name, "is a kind of document that cannot be read here", SAVE_AS)
        if depth >= limits.MAX_ZIP_DEPTH:
            raise ChalkError(f"{source.name} nests zips more than {limits.MAX_ZIP_DEPTH} deep. Unpack it first.")
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.filename.endswith("/"):
                continue
            if _is_clutter(member.filename):
                self.dataset.leave_out(source, "hidden and system files")
                continue
            if member.flag_bits & 1:
                raise ChalkError(f"{source.name} is locked with a password. Unpack it, and choose its files.")
            inner = Source(f"{source.name}/{member.filename}")
            with parsing(source, "zip"), archive.open(member) as stream:
                unpacked = stream.read(member.file_size)
            try:
                yield from self.file(inner, unpacked, depth + 1)
            except NothingToRead as error:
                self.dataset.leave_out(inner, f"the file, which {error.why}")
            source.documents += inner.documents


def _is_clutter(path: str) -> bool:
    parts = PurePosixPath(path.replace("\\", "/")).parts
    return any(p.startswith((".", "~$")) or p.lower() in ("__macosx", "thumbs.db", "desktop.ini") for p in parts)
