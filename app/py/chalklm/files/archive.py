"""Zips that come from other people, read within limits."""

import contextlib
import json
import zipfile
import zlib
from collections.abc import Iterator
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
    def __init__(self, zipped: zipfile.ZipFile, name: str) -> None:
        self._zipped, self.name = zipped, name
        self.sizes = {member.filename: member.file_size for member in zipped.infolist() if not member.is_dir()}

    def read(self, member: str, limit: int = MAX_UNPACKED_BYTES) -> bytes:
        with self._open(member) as stream:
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
        return self._zipped.open(member)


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
    try:
        with zipped:
            if len(members) > MAX_MEMBERS:
                raise ChalkError(f"{name} holds {len(members):,} files, and a model has at most {MAX_MEMBERS:,}.")
            if unpacked > limit:
                raise ChalkError(f"{name} would unpack to {unpacked >> 20:,} MB, past its limit of {limit >> 20:,} MB.")
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                raise ChalkError(f"{name} uses an unusual kind of compression. Zip it again with Deflate.")
            yield Archive(zipped, name)
    except _DAMAGE as error:
        raise ChalkError(f"{name} is damaged: {error}. Use another copy.") from error
