"""Downloads a model, outside the browser. In the browser the page does this."""

import contextlib
import hashlib
import http.client
import io
import shutil
import tempfile
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import platformdirs
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from chalklm.errors import ChalkError
from chalklm.files.addresses import Address
from chalklm.files.archive import MAX_FILE_BYTES, MAX_JSON_BYTES, MAX_MODEL_BYTES
from chalklm.files.checkpoint import CONFIG, WEIGHTS
from chalklm.files.foreign.weights import INDEX
from chalklm.files.opening import ModelFiles
from chalklm.files.packing import Bits
from chalklm.files.wanted import HEAD_BYTES, Wanted, wanted
from chalklm.sizes import format_bytes

PATIENCE_SECONDS = 30
Announce = Callable[[str, int, Wanted], None]  # before the weights are fetched: the model's name, and their bytes


def download_model(address: Address, stack: contextlib.ExitStack, bits: Bits, announce: Announce) -> ModelFiles:
    """The files last as long as `stack`."""
    site = _Hub(address) if address.repository else _Web(address, stack)

    def needed(name: str, limit: int) -> Path | IO[bytes]:
        if (file := site.file(name, limit)) is None:
            raise ChalkError(f"There is no model at {address.url}{name}. Check the address.")
        return file

    if not address.url.endswith("/"):
        return ModelFiles(address.name, {"": needed("", MAX_MODEL_BYTES)})
    files, sizes, absent = {CONFIG: needed(CONFIG, MAX_JSON_BYTES)}, dict[str, int](), set[str]()
    while (step := wanted(address.name, files, sizes, absent, bits)).weights is None:
        for name in step.files + step.heads:
            found, size = site.head(name) if name in step.heads else (site.file(name, MAX_JSON_BYTES), None)
            files |= {} if found is None else {name: found}
            absent |= {name} if found is None else set()
            sizes |= {} if size is None else {name: size}
    if sizes:
        announce(address.name, sum(sizes.values()), step)
    return ModelFiles(address.name, files | {name: needed(name, MAX_FILE_BYTES) for name in step.weights})


Head = tuple[Path | IO[bytes] | None, int | None]  # a file's beginning and its size, or else all of it, or nothing


def _head(chunks: Iterator[bytes], size: int) -> Head:
    head = io.BytesIO()
    for chunk in chunks:
        if head.write(chunk) and head.tell() > HEAD_BYTES:
            break
    return head, size


class _Hub:
    """The hub's own client shows progress, knows the user's token, and shares its cache with `transformers`."""

    def __init__(self, address: Address) -> None:
        self._repository, self._revision = str(address.repository), address.revision

    def file(self, name: str, limit: int) -> Path | None:
        import huggingface_hub as hub

        with self._explaining(name):
            return Path(hub.hf_hub_download(self._repository, name, revision=self._revision))
        return None

    def head(self, name: str) -> Head:
        import huggingface_hub as hub
        from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

        if self._cached(name):
            return self.file(name, MAX_FILE_BYTES), None
        url = hub.hf_hub_url(self._repository, name, revision=self._revision)
        headers = build_hf_headers() | {"Accept-Encoding": "identity"}
        request = hub.get_session().stream("GET", url, headers=headers, follow_redirects=True, timeout=PATIENCE_SECONDS)
        with self._explaining(name), request as response:
            hf_raise_for_status(response)
            return _head(response.iter_bytes(), int(response.headers.get("Content-Length", 0)))
        return None, None

    def _cached(self, name: str) -> bool:
        import huggingface_hub as hub

        return isinstance(hub.try_to_load_from_cache(self._repository, name, revision=self._revision), str)

    @contextlib.contextmanager
    def _explaining(self, name: str) -> Iterator[None]:
        """A file that is not there ends the block, and no more."""
        from huggingface_hub import errors

        try:
            yield
        except errors.GatedRepoError as error:
            raise ChalkError(
                f"{self._repository} is gated: Hugging Face gives it only to those who have accepted its terms. "
                "Accept them on its page, sign in with `hf auth login`, and try again."
            ) from error
        except (errors.RemoteEntryNotFoundError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            pass
        except Exception as error:  # its transports share no base class
            answers = (getattr(each, "response", None) for each in (error, error.__cause__))
            status = next((answer.status_code for answer in answers if answer is not None), None)
            if status != 404 and (status or not self._can_do_without(name)):  # a mirror may give a bare 404
                cause = getattr(error, "strerror", None) or type(error).__name__
                raise _failed(f"{name} of {self._repository}", cause) from error

    def _can_do_without(self, name: str) -> bool:
        """With no connection, a model whose weights were once asked for has all the small files that there are."""
        is_shard = name != WEIGHTS and name.endswith(".safetensors")
        return name != CONFIG and not is_shard and any(map(self._cached, (WEIGHTS, INDEX)))


class _Web:
    """Any other server. A large file that breaks off is kept in the user's cache, for the next try to finish."""

    def __init__(self, address: Address, stack: contextlib.ExitStack) -> None:
        self._url, self._stack = address.url, stack

    def head(self, name: str) -> Head:
        with self._opened(name) as response:
            return _head(iter(lambda: response.read(1 << 16), b""), response.length or 0) if response else (None, None)

    def file(self, name: str, limit: int) -> IO[bytes] | None:
        with self._opened(name) as response:
            if response is None:
                return None
            promised, version = response.length or 0, response.headers["ETag"] or response.headers["Last-Modified"]
            key = hashlib.sha256(f"{self._url}{name} {promised} {version}".encode()).hexdigest()
            part = platformdirs.user_cache_path("chalklm") / f"{key}.part"
            file = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            try:
                if not self._went_on(name, part, file, promised, limit):
                    self._copy(name, response, file, promised, limit)
            except BaseException:
                if HEAD_BYTES < file.tell() < promised <= limit and version:
                    _set_aside(file, part)
                raise
        part.unlink(missing_ok=True)
        return file

    def _went_on(self, name: str, part: Path, file: IO[bytes], promised: int, limit: int) -> bool:
        if not part.exists():
            return False
        with self._opened(name, Range=f"bytes={part.stat().st_size}-") as response, part.open("rb") as earlier:
            if not response or response.status != http.HTTPStatus.PARTIAL_CONTENT:
                return False
            shutil.copyfileobj(earlier, file)
            self._copy(name, response, file, promised, limit)
        return True

    def _copy(self, name: str, response: Any, file: IO[bytes], promised: int, limit: int) -> None:
        columns, console = (*Progress.get_default_columns(), DownloadColumn()), Console(stderr=True)
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task(name, total=promised or None)
            while max(promised, file.tell()) <= limit and (chunk := response.read1(1 << 20)):
                file.write(chunk)
                progress.update(task, completed=file.tell())
        if max(promised, file.tell()) > limit:
            url = self._url + name
            raise ChalkError(f"{url} is larger than the limit of {format_bytes(limit)}. Choose a smaller model.")
        if file.tell() < promised:
            raise _failed(self._url + name, f"it stopped after {file.tell():,} of {promised:,} bytes")

    @contextlib.contextmanager
    def _opened(self, name: str, **headers: str) -> Iterator[Any]:
        """None if there is no such file. Some stores say so with 403."""
        url = self._url + name
        try:
            request = urllib.request.Request(quote(url, "%/:?=&#+@[]~,;"), headers=headers)
            try:
                response = urllib.request.urlopen(request, timeout=PATIENCE_SECONDS)
            except urllib.error.HTTPError as error:
                if error.code != 404 and (error.code != 403 or name in ("", CONFIG)):
                    raise
                error.close()
                response = contextlib.nullcontext()
            with response as opened:
                yield opened
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise _failed(url, getattr(error, "reason", error)) from error


def _set_aside(file: IO[bytes], part: Path) -> None:
    file.seek(0)
    with contextlib.suppress(OSError):
        part.parent.mkdir(parents=True, exist_ok=True)
        with part.open("wb") as kept:
            shutil.copyfileobj(file, kept)


def _failed(what: str, cause: object) -> ChalkError:
    return ChalkError(f"The download of {what} failed ({cause}). Check the address and the connection, then retry.")
