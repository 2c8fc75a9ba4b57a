"""Bytes under their hash, in a folder or an S3 bucket. They appear whole or not at all."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from urllib.parse import parse_qsl, urlsplit

import fsspec

from chalklm.errors import ChalkError
from chalklm.files.saving import replacing
from chalklm.server.settings import Settings
from chalklm.server.store.database import SCHOOL_EXTRA
from chalklm.server.store.reserve import SPARE
from chalklm.sizes import MB

SMALLEST_PART = 5 << 20  # that S3 takes
# Many S3-compatible stores refuse or garble the checksums that the client would otherwise add to every request.
CHECKSUMS = {"request_checksum_calculation": "when_required", "response_checksum_validation": "when_required"}


class InUseError(OSError):
    """Windows cannot remove a file that is being downloaded."""


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def put(self, sha256: str, source: IO[bytes], size: int) -> None:
        if shutil.disk_usage(self._path).free < size + SPARE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if not (path := self._path / sha256).exists():  # Windows cannot replace a file that is being read
            with replacing(path, tidy=False) as stream:  # the folder is large, and is tidied as a chore
                shutil.copyfileobj(source, stream, MB)
        if os.name == "posix":  # a new name is durable once its folder is
            folder = os.open(self._path, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def open(self, sha256: str) -> IO[bytes]:
        return (self._path / sha256).open("rb")

    def remove(self, sha256: str) -> None:
        try:
            (self._path / sha256).unlink(missing_ok=True)
        except PermissionError as error:
            if os.name == "nt":
                raise InUseError from error
            raise

    def remove_partial(self, before: float) -> None:
        for path in self._path.glob(".*.partial"):
            with contextlib.suppress(FileNotFoundError):
                if path.stat().st_mtime < before:
                    path.unlink()


class Bucket:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._path = f"{parts.netloc}{parts.path}".rstrip("/")
        try:
            # Other processes change the bucket, so no listing is cached.
            options = {"use_listings_cache": False, "default_block_size": SMALLEST_PART, "config_kwargs": CHECKSUMS}
            self._s3 = fsspec.filesystem("s3", **options, **dict(parse_qsl(parts.query)))
            self._s3.call_s3("head_bucket", Bucket=parts.netloc)
        except ImportError as error:
            raise ChalkError(f"S3 storage needs a driver. {SCHOOL_EXTRA}") from error
        except Exception as error:
            raise ChalkError(
                f"Cannot use the bucket {parts.hostname}: {error}. Check --storage and its keys."
            ) from error

    def put(self, sha256: str, source: IO[bytes], size: int) -> None:
        with _as_os_error():
            # An upload is committed by hand, since closing a file would commit even half of one.
            stream = self._s3.open(f"{self._path}/{sha256}", "wb", autocommit=False)
            try:
                with stream:
                    shutil.copyfileobj(source, stream, MB)
                stream.commit()
            except Exception:
                stream.discard()
                raise

    def open(self, sha256: str) -> IO[bytes]:
        with _as_os_error():
            stream: IO[bytes] = self._s3.open(f"{self._path}/{sha256}", block_size=2 * MB)
            return stream

    def remove(self, sha256: str) -> None:
        with _as_os_error():
            self._s3.rm_file(f"{self._path}/{sha256}")

    def remove_partial(self, before: float) -> None:
        bucket, _, prefix = f"{self._path}/".partition("/")
        with _as_os_error():
            for upload in self._s3.call_s3("list_multipart_uploads", Bucket=bucket, Prefix=prefix).get("Uploads", []):
                if "Initiated" in upload and upload["Initiated"].timestamp() < before:  # SeaweedFS gives no date
                    self._s3.call_s3(
                        "abort_multipart_upload", Bucket=bucket, Key=upload["Key"], UploadId=upload["UploadId"]
                    )


def open_contents(settings: Settings) -> Folder | Bucket:
    url = settings.storage
    if url is None:
        return Folder(settings.data_dir / "files")
    if url.startswith("s3://"):
        return Bucket(url)
    if "://" in url:
        raise ChalkError("--storage must be a folder, or look like s3://BUCKET/PREFIX.")
    return Folder(Path(url))


@contextlib.contextmanager
def _as_os_error() -> Iterator[None]:
    """s3fs lets the errors of botocore and aiohttp through."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        raise OSError(str(error)) from error
