"""A class's models as a zip."""

import io
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from pathvalidate import sanitize_filename

from chalklm.server.messages import File
from chalklm.server.store.contents import Bucket, Folder
from chalklm.sizes import MB


def models_zip(hand_ins: Iterable[File], contents: Folder | Bucket) -> Iterator[bytes]:
    """Written as it is sent."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        for number, file in enumerate(hand_ins, 1):
            words = f"{number:03} {file.nickname} - {PurePosixPath(file.name).stem}"
            name = sanitize_filename(words, "_", platform="universal", max_len=150).replace("..", "_")
            entry = zipfile.ZipInfo(f"{name}.zip", time.gmtime(file.created)[:6])
            entry.file_size, entry.external_attr = file.bytes, 0o644 << 16
            with contents.open(file.sha256) as source, archive.open(entry, "w") as member:
                while piece := source.read(MB):
                    member.write(piece)
                    yield outlet.take()
    yield outlet.take()


class _Outlet(io.RawIOBase):
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:  # type: ignore[override]
        self._pieces.append(piece)
        return len(piece)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)
