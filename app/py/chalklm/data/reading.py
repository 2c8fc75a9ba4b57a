"""Files to documents: which reader a file needs, and the files inside zips."""

import contextlib
import io
import re
import zipfile
from collections.abc import Iterable
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from chalklm.data import limits
from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, NothingToRead, OtherFormat, ParquetReader, ReadOptions, Source
from chalklm.data.decoding import PART, decoding
from chalklm.data.formats import BINARY, CHATS, PLAIN, ZIP, binary_format, ending_of, text_formats
from chalklm.errors import ChalkError
from chalklm.jobs import Job, Step, finish, part_of

File = tuple[str, bytes]  # its name and content

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
BESIDE_CHATS = (".json", ".html", ".vcf", ".css", ".js")  # an account's settings, logins and contacts
OTHER_PACKAGES = {"mimetype", "[Content_Types].xml", "Index/Document.iwa"}  # such as PowerPoint and Pages
SAVE_AS = "Save it, with no password, as .docx, .xlsx or .txt."


def read_files(files: Iterable[File], **options: Any) -> Dataset:
    """Reads (name, content) pairs, with the fields of ReadOptions."""
    return finish(reading_files(list(files), ReadOptions(**options)))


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
    for index, (name, content) in enumerate(files):
        yield from part_of(reading.file(Source(name), content, depth=0), index, len(files))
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
        if content.startswith(OLD_OFFICE):
            raise NothingToRead(source.name, "is an old or password-locked Office file", SAVE_AS)
        omissions, ending = len(self.dataset.left_out), ending_of(source.name)
        archive = self._opened(source, content) if re.match(ZIP.encode(), content) else None
        if found := binary_format(source.name, content, archive.namelist() if archive else ()):
            source.format = found.name
            lent = [self.read_parquet] if found.name == "parquet" else []
            yield from found.read(content, source, self.options, self.dataset, *lent)
        elif archive:
            yield from self._members(source, archive, depth)
        elif content and (ending == ".zip" or any(ending in each.endings for each in BINARY)):
            advice = "Save it again, or rename it .txt if it is text."
            raise NothingToRead(source.name, f"is not really a {ending} file", advice)
        else:
            yield from self._text(source, content)
        if not source.documents:
            omitted = islice(reversed(self.dataset.left_out), len(self.dataset.left_out) - omissions)
            reasons = list(dict.fromkeys(why for _, why in omitted if not why.startswith("empty")))[:3]
            why = f"has no text to use (left out: {'; '.join(reasons)})" if reasons else "is empty"
            raise NothingToRead(source.name, why, "Choose a file with some text in it.")
        if found or not archive:
            self.dataset.sources.append(source)

    def _text(self, source: Source, content: bytes) -> Job[None]:
        text = yield from decoding(content, source, self.options, self.dataset)
        for found in text_formats(source.name, text):
            source.plain = None if found is PLAIN else bool(self.options.plain)
            used = PLAIN if source.plain else found
            source.format = used.name
            with contextlib.suppress(OtherFormat):
                yield from used.read(text, source, self.options, self.dataset)
                self.dataset.private |= found in CHATS and bool(source.plain)
                return

    def _opened(self, source: Source, content: bytes) -> zipfile.ZipFile:
        """A zip, or a document that is one, once it is known to be within the limits."""
        # Counted by their marks, since zipfile would first make an object for each.
        if self.unpacked_files + content.count(b"PK\x01\x02") > limits.MAX_FILES:
            raise ChalkError(f"{source.name} holds more than the limit of {limits.MAX_FILES:,} files. Use fewer.")
        with parsing(source, "zip"):
            archive = zipfile.ZipFile(io.BytesIO(content))
        # zipfile never yields more than the size that a member declares.
        self.unpacked_bytes += sum(member.file_size for member in archive.infolist())
        self.unpacked_files += len(archive.infolist())
        limits.refuse_oversize(source.name, self.unpacked_bytes, unpacked=True)
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
            raise ChalkError(f"{source.name} uses an unusual kind of compression. Unpack it, and choose its files.")
        return archive

    def _members(self, source: Source, archive: zipfile.ZipFile, depth: int) -> Job[None]:
        if OTHER_PACKAGES.intersection(archive.namelist()):
            raise NothingToRead(source.name, "is a kind of document that cannot be read here", SAVE_AS)
        if depth >= limits.MAX_ZIP_DEPTH:
            raise ChalkError(f"{source.name} nests zips more than {limits.MAX_ZIP_DEPTH} deep. Unpack it first.")
        members, chats = [], set()
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.filename.endswith("/"):
                continue
            if _is_clutter(member.filename):
                self.dataset.leave_out(source, "hidden and system files", example=member.filename)
                continue
            if member.flag_bits & 1:
                raise ChalkError(f"{source.name} is locked with a password. Unpack it, and choose its files.")
            members.append(member)
            with parsing(source, "zip"), archive.open(member) as stream:
                if _is_chat(f"{source.name}/{member.filename}", stream.read(PART)):
                    chats.add(member)
            yield Step("reading", 0.0)
        for index, member in enumerate(members):
            if chats and member not in chats and ending_of(member.filename) in BESIDE_CHATS:
                self.dataset.leave_out(source, "other data beside a chat export", example=member.filename)
                continue
            inner = Source(f"{source.name}/{member.filename}")
            with parsing(source, "zip"), archive.open(member) as stream:
                unpacked = stream.read(member.file_size)
            try:
                yield from part_of(self.file(inner, unpacked, depth + 1), index, len(members))
            except NothingToRead as error:
                self.dataset.leave_out(inner, "the file, which" + f" {error.why}")  # each is translated apart
            source.documents += inner.documents


def _is_chat(name: str, opening: bytes) -> bool:
    """Every app writes its export in UTF-8."""
    return next(text_formats(name, opening.decode("utf-8-sig", "ignore"))) in CHATS


def _is_clutter(path: str) -> bool:
    parts = PurePosixPath(path.replace("\\", "/")).parts
    return any(p.startswith((".", "~$")) or p.lower() in ("__macosx", "thumbs.db", "desktop.ini") for p in parts)
