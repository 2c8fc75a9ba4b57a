"""A browser's Blob as a file. Only what is read comes into Python's memory."""

import io
from typing import IO, Any

import js


class _BlobFile(io.RawIOBase):
    def __init__(self, blob: Any) -> None:
        self._blob, self._size, self._place = blob, int(blob.size), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        place = offset + (0, self._place, self._size)[whence]
        if place < 0:
            raise OSError("it points to a place before its start")
        self._place = place
        return place

    def readinto(self, buffer: Any) -> int:
        count = max(min(len(buffer), self._size - self._place), 0)
        if count:
            try:
                read = js.FileReaderSync.new().readAsArrayBuffer(self._blob.slice(self._place, self._place + count))
            except Exception as error:
                raise OSError("it was moved or changed while it was being read") from error
            read.assign_to(memoryview(buffer)[:count])
        self._place += count
        return count


def read_blob(blob: Any) -> IO[bytes]:
    return io.BufferedReader(_BlobFile(blob), 1 << 16)
