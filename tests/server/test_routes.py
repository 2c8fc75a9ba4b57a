import asyncio
import io

import pytest
from fastapi.testclient import TestClient

from chalklm.commands.held import Held
from chalklm.files.checkpoint import write_checkpoint
from chalklm.server import Settings, create_app
from tests.small import TOKENISER, small_model


@pytest.fixture
def client(tmp_path):
    for path, content in {"site/index.html": "<p>", "site/datasets.json": "[]", "texts/Kissa ja ö.TXT": "miau"}.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(content)
    return TestClient(create_app(Settings(tmp_path / "data", tmp_path / "texts", tmp_path / "site", 100_000)))


@pytest.fixture(scope="module")
def checkpoint():
    stream = io.BytesIO()
    write_checkpoint(stream, asyncio.run(Held(small_model(), TOKENISER, "rhyme").to_checkpoint()))
    return stream.getvalue()


def test_a_file_is_a_dataset_named_by_its_stem(client):
    assert client.get("/api/health").json() == {"status": "ok"}
    (dataset,) = client.get("/api/datasets").json()
    assert dataset["name"] == "Kissa ja ö"
    assert client.get(dataset["url"]).text == "miau"
    assert client.get("/api/datasets/other/file").status_code == 404


def test_an_upload_comes_back_whole_and_is_stored_once(client, checkpoint, tmp_path):
    first, second = (client.post("/api/checkpoints", files={"file": checkpoint}).json()["id"] for _ in range(2))
    assert first == second
    assert client.get(f"/api/checkpoints/{first}/file").content == checkpoint
    assert len(list((tmp_path / "data" / "checkpoints").iterdir())) == 1


def test_bad_uploads_are_refused_with_a_reason_and_leave_nothing(client, checkpoint, tmp_path):
    uploads = {400: {"file": checkpoint[:-100]}, 413: {"file": bytes(200_000)}, 422: {"other": checkpoint}}
    for status, files in uploads.items():
        answer = client.post("/api/checkpoints", files=files)
        assert answer.status_code == status
        assert answer.json()["detail"].endswith(".")
    assert not list((tmp_path / "data" / "checkpoints").iterdir())
    assert client.get("/api/checkpoints/abc/file").status_code == 404
