"""Against a stand-in for the many S3-compatible stores that refuse the newer checksums."""

import http.server
import io
import os

import pytest

from chalklm.server.store.contents import SMALLEST_PART, Bucket
from e2e.servers import serving


class StrictStore(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    parts: list[bytes]

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        refused = any("checksum" in name.lower() or name.lower() == "x-amz-trailer" for name in self.headers)
        if self.command == "PUT" and not refused:
            self.parts.append(body)
        reply = b"<Result><UploadId>1</UploadId></Result>" if self.command == "POST" else b""
        self.send_response(400 if refused else 200)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("size", [100, 2 * SMALLEST_PART + 1])
def test_an_upload_carries_no_checksum_that_is_not_required(size, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):  # with keys, the client looks nowhere else for any
        monkeypatch.setenv(name, "chalklm")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(StrictStore, "parts", [], raising=False)
    content = os.urandom(size)
    with serving(StrictStore) as address:
        Bucket(f"s3://school/files?endpoint_url={address}").put("0" * 64, io.BytesIO(content), size)
    assert b"".join(StrictStore.parts) == content
