"""Zips and folders that come from other people, read within limits."""

import contextlib
import posixpath
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from chalklm.errors import ChalkError
from chalklm.files.contents import parse_json
from chalklm.files.safetensors import MAX_HEADER_BYTES, SafetensorsReader
from chalklm.records import from_json
from chalklm.sizes import format_bytes, format_excess

MAX_MEMBERS = 1_000
MAX_DIRECTORY_BYTES = 128 << 10
MAX_MODEL_BYTES = 2 << 30
MAX_FILE_BYTES = 4 << 30  # of a loose file of weights, which may then be kept in fewer bits
# A checkpoint also holds its run's state, which may fill a GPU. The page's Python has no room for so much.
MAX_UNPACKED_BYTES = MAX_MODEL_BYTES if sys.platform == "emscripten" else 4 << 30
MAX_JSON_BYTES = 32 << 20
MAX_EXPANSION = 10  # weights hardly compress
FREE_EXPANSION_BYTES = 32 << 20  # below this, any ratio will do

_NOT_A_MEMBER = re.compile(r"^__MACOSX/|\.DS_Store\Z|(^|/)\Z")  # macOS's clutter, and folders
# What zipfile, json and records raise on bytes that are not what they should be.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError)


class Archive:
    def __init__(self, name: str, sizes: Mapping[str, int], opener: Callable[[str], IO[bytes]]) -> None:
        """If all the files lie in one folder, as when a person has zipped them again, that folder is the archive."""
        paths = {path.replace("\\", "/"): path for path in sizes}  # as some Windows programs write them
        paths = {plain: path for plain, path in paths.items() if not _NOT_A_MEMBER.search(plain)}
        folder = posixpath.commonprefix(list(paths)).rpartition("/")[0] + "/"
        self._paths = {plain.removeprefix(folder): path for plain, path in paths.items()}
        self.name, self._opener = name, opener
        self.sizes = {member: sizes[path] for member, path in self._paths.items()}

    def read(self, member: str, limit: int = MAX_MODEL_BYTES) -> bytes:
        self.require(member, limit)
        return self._open(member).read(self.sizes[member])

    def json(self, member: str, kind: Any = Any, limit: int = MAX_JSON_BYTES) -> Any:
        """A JSON member as the type `kind`; see chalklm.records."""
        return from_json(kind, parse_json(self.read(member, limit), member), member)

    def tensors(self, member: str, header_limit: int = MAX_HEADER_BYTES) -> SafetensorsReader:
        return SafetensorsReader(self._open(member), self.sizes[member], f"{member} in {self.name}", header_limit)

    def require(self, member: str, limit: int = MAX_FILE_BYTES) -> None:
        if member not in self.sizes:
            raise ValueError(f"it has no {member}")
        if self.sizes[member] > limit:
            raise ChalkError(
                f"{member} in {self.name} is past the limit of {format_bytes(limit)}. Choose a smaller model."
            )

    def verify(self) -> None:
        """Passes over every member a little at a time, so that a zip's checksums are compared."""
        for member, size in self.sizes.items():
            stream = self._open(member)
            while chunk := stream.read(1 << 16):
                size -= len(chunk)
            if size:
                raise ValueError(f"{member!r:.60} is cut short")

    def _open(self, member: str) -> IO[bytes]:
        self.require(member)
        return self._opener(self._paths[member])


class _Rationed:
    """zipfile reads a whole directory at once, and makes objects of ten times its size. This refuses a long one."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable
        self.opened = False

    def read(self, size: int = -1) -> bytes:
        if size > MAX_DIRECTORY_BYTES and not self.opened:
            raise ChalkError(f"{self._name} lists too many files. A model has at most {MAX_MEMBERS:,}.")
        return self._stream.read(size)


@contextlib.contextmanager
def open_archive(stream: IO[bytes], name: str) -> Iterator[Archive]:
    """Inside the block, a ValueError says how the file is damaged, and leaves as a ChalkError."""
    rationed = _Rationed(stream, name)
    try:
        zipped, rationed.opened = zipfile.ZipFile(rationed), True
    except _DAMAGE as error:
        raise ChalkError(f"{name} is not a zip file, or was cut short. Save or download it again.") from error
    members = zipped.infolist()
    unpacked, packed = sum(member.file_size for member in members), stream.seek(0, 2)
    limit = min(MAX_UNPACKED_BYTES, max(FREE_EXPANSION_BYTES, packed * MAX_EXPANSION))
    with _blaming(name), zipped:
        if len(members) > MAX_MEMBERS:
            raise ChalkError(f"{name} holds {len(members):,} files, and a model has at most {MAX_MEMBERS:,}.")
        if unpacked > limit:
            raise ChalkError(
                f"{name} would unpack to {format_excess(unpacked, limit)}, past its limit of {format_bytes(limit)}."
            )
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise ChalkError(f"{name} uses an unusual kind of compression. Zip it again with Deflate.")
        if any(member.flag_bits & 1 for member in members):
            raise ChalkError(f"{name} is locked with a password. Unpack it, and choose its folder.")
        yield Archive(name, {m.filename: m.file_size for m in members}, zipped.open)


@contextlib.contextmanager
def open_loose(files: Mapping[str, Path | IO[bytes]], name: str) -> Iterator[Archive]:
    """As `open_archive`, for files that are not zipped. A path is opened only if it is read."""

    def opener(member: str) -> IO[bytes]:
        if isinstance(file := files[member], Path):
            return stack.enter_context(file.open("rb"))
        file.seek(0)
        return file

    with _blaming(name), contextlib.ExitStack() as stack:
        sizes = {member: f.stat().st_size if isinstance(f, Path) else f.seek(0, 2) for member, f in files.items()}
        yield Archive(name, sizes, opener)


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ChalkError(f"{name} is damaged: {error!s:.300}. Use another copy.") from error
