"""Finds a model on the disk or downloads it, outside the browser. In the browser the page does this."""

import contextlib
import http.client
import tempfile
import urllib.error
import urllib.request
from pathlib import Path
from typing import IO
from urllib.parse import quote

from chalklm.errors import ChalkError
from chalklm.files.addresses import Address, locate
from chalklm.files.archive import MAX_UNPACKED_BYTES
from chalklm.files.checkpoint import CONFIG
from chalklm.files.opening import ModelFiles, files_beside

PATIENCE_SECONDS = 30


def find_model(place: str | Path, stack: contextlib.ExitStack) -> ModelFiles:
    """A path if it could be one, and otherwise an address. The files last as long as `stack`."""
    path = Path(place)
    if isinstance(place, str) and ("://" in place or _names_a_repository(path)):
        return download_model(locate(place), stack)
    if path.is_dir():
        return ModelFiles(path.resolve().name, {file.name: file for file in path.iterdir() if file.is_file()})
    return ModelFiles(path.name, {path.name: path})


def _names_a_repository(path: Path) -> bool:
    return len(path.parts) == 2 and not path.parent.exists() and path.suffix != ".zip"


def download_model(address: Address, stack: contextlib.ExitStack) -> ModelFiles:
    def fetch(*choices: list[str]) -> dict[str, Path | IO[bytes]]:
        for names in choices:
            with contextlib.suppress(FileNotFoundError):
                if address.repository:
                    return {name: _from_hub(address.repository, address.revision, name) for name in names}
                return {name: _from_web(address.url + name, stack) for name in names}
        raise ChalkError(f"There is no model at {address.url}{choices[0][0]}. Check the address.")

    if not address.url.endswith("/"):
        return ModelFiles(address.name, fetch([""]))
    files = fetch([CONFIG])
    for choices in files_beside(ModelFiles(address.name, files)):
        files |= fetch(*choices)
    return ModelFiles(address.name, files)


def _from_hub(repository: str, revision: str, name: str) -> Path:
    """The hub's own client shows progress, and shares its cache with `transformers`."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except (errors.RemoteEntryNotFoundError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        raise FileNotFoundError(name) from error
    except Exception as error:  # its transports share no base class
        raise _failed(f"{name} of {repository}", type(error).__name__) from error


def _from_web(url: str, stack: contextlib.ExitStack) -> IO[bytes]:
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    try:
        with urllib.request.urlopen(quote(url, "%/:?=&#+@[]~,;"), timeout=PATIENCE_SECONDS) as response:
            promised = int(response.headers.get("Content-Length", 0))
            while max(promised, file.tell()) <= MAX_UNPACKED_BYTES and (chunk := response.read(1 << 20)):
                file.write(chunk)
    except (OSError, ValueError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError) and error.code == 404:
            raise FileNotFoundError(url) from error
        raise _failed(url, getattr(error, "reason", error)) from error
    if max(promised, file.tell()) > MAX_UNPACKED_BYTES:
        raise ChalkError(f"{url} is larger than the limit of {MAX_UNPACKED_BYTES >> 20:,} MB. Choose a smaller model.")
    if file.tell() < promised:
        raise _failed(url, f"it stopped after {file.tell():,} of {promised:,} bytes")
    return file


def _failed(what: str, cause: object) -> ChalkError:
    return ChalkError(f"The download of {what} failed ({cause}). Check the address and the connection, then retry.")
