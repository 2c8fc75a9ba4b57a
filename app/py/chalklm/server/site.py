"""The built page, sent compressed where the build has done that."""

import os
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

# Windows takes media types from its registry, which can be wrong, so we name them ourselves.
MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".mjs": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    ".wasm": "application/wasm",
}
PIECE_BYTES = 1 << 18  # each is read in a thread, which costs more than the reading
ENCODINGS = {"br": ".br", "gzip": ".gz"}


class Site(StaticFiles):
    def file_response(
        self, full_path: str | os.PathLike[str], stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        path = sent = Path(full_path)
        headers = {
            "content-type": MEDIA_TYPES.get(path.suffix, "application/octet-stream"),
            # Every name under assets/ holds a hash of its content.
            "cache-control": "public, max-age=31536000, immutable" if path.parent.name == "assets" else "no-cache",
            "vary": "accept-encoding",
        }
        accepted = Headers(scope=scope).get("accept-encoding", "").replace(" ", "").split(",")
        for encoding, suffix in ENCODINGS.items():
            if encoding in accepted and (packed := path.with_name(path.name + suffix)).exists():
                sent, headers["content-encoding"] = packed, encoding
                break
        response = super().file_response(sent, sent.stat(), scope, status_code)
        response.headers.update(headers)
        if isinstance(response, FileResponse):
            response.chunk_size = PIECE_BYTES
        return response
