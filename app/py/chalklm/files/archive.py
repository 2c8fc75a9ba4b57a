"""Zips and folders that come from other people, read within limits."""

import contextlib
import json
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from chalklm.errors import ChalkError
from chalklm.files.safetensors import SafetensorsReader
from chalklm.records import from_json

MAX_MEMBERS = 1_000
MAX_UNPACKED_BYTES = 2 << 30
MAX_JSON_BYTES = 32 << 20
MAX_EXPANSION = 100  # weights hardly compress, and JSON by about ten times
FREE_EXPANSION_BYTES = 32 << 20  # below this, any ratio will do

# What zipfile, json and records raise on bytes that are not what they should be.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError)


class Archive:
    def __init__(self, name: str, sizes: Mapping[str, int], opener: Callable[[str], IO[bytes]]) -> None:
        """If all the files lie in one folder, as when a person has zipped them again, that folder is the archive."""
        paths = [path for path in sizes if not path.startswith("__MACOSX/") and not path.endswith(".DS_Store")]
        folder = posixpath.commonprefix(paths).rpartition("/")[0] + "/"
        self._paths = {path.removeprefix(folder): path for path in paths}
        self.name, self._opener = name, opener
        self.sizes = {member: sizes[path] for member, path in self._paths.items()}

    def read(self, member: str, limit: int = MAX_UNPACKED_BYTES) -> bytes:
        stream = self._open(member)
        if self.sizes[member] > limit:
            raise ValueError(f"{member!r:.60} is larger than {limit >> 20} MB")
        return stream.read(self.sizes[member])

    def json(self, member: str, kind: Any = Any) -> Any:
        """A JSON member as the type `kind`; see chalklm.records."""
        return from_json(kind, json.loads(self.read(member, MAX_JSON_BYTES)), member)

    def tensors(self, member: str) -> SafetensorsReader:
        return SafetensorsReader(self._open(member), self.sizes[member], f"{member} in {self.name}")

    def _open(self, member: str) -> IO[bytes]:
        if member not in self.sizes:
            raise ValueError(f"it has no {member}")
        return self._opener(self._paths[member])


@contextlib.contextmanager
def open_archive(stream: IO[bytes], name: str) -> Iterator[Archive]:
    """Inside the block, a ValueError says how the file is damaged, and leaves as a ChalkError."""
    try:
        zipped = zipfile.ZipFile(stream)
    except _DAMAGE as error:
        raise ChalkError(f"{name} is not a zip file, or was cut short. Save or download it again.") from error
    members = zipped.infolist()
    unpacked, packed = sum(member.file_size for member in members), stream.seek(0, 2)
    limit = min(MAX_UNPACKED_BYTES, max(FREE_EXPANSION_BYTES, packed * MAX_EXPANSION))
    with _blaming(name), zipped:
        if len(members) > MAX_MEMBERS:
            raise ChalkError(f"{name} holds {len(members):,} files, and a model has at most {MAX_MEMBERS:,}.")
        if unpacked > limit:
            raise ChalkError(f"{name} would unpack to {unpacked >> 20:,} MB, past its limit of {limit >> 20:,} MB.")
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise ChalkError(f"{name} uses an unusual kind of compression. Zip it again with Deflate.")
        yield Archive(name, {m.filename: m.file_size for m in members if not m.is_dir()}, zipped.open)


@contextlib.contextmanager
def open_loose(files: Mapping[str, Path | IO[bytes]], name: str) -> Iterator[Archive]:
    """As `open_archive`, for files that are not zipped. A path is opened only if it is read."""

    def opener(member: str) -> IO[bytes]:
        if sizes[member] > MAX_UNPACKED_BYTES:
            raise ChalkError(f"{member} in {name} is past the limit of {MAX_UNPACKED_BYTES >> 20:,} MB.")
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
        raise ChalkError(f"{name} is damaged: {error}. Use another copy.") from error
