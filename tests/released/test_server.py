"""The data directory that each release's server wrote, and the answers that it gave. The secrets open nothing else."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.server.hosting import PUBLIC, Caller, Server

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/server.zip"))


def as_then(now, then):
    """Without the fields that later releases have added."""
    if isinstance(then, dict):
        return {name: as_then(now[name], value) for name, value in then.items()}
    return [as_then(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_class_opens_whole(release, tmp_path):
    then = json.loads((release / "server.json").read_bytes())
    shutil.unpack_archive(release / "server.zip", tmp_path / "data")
    with Server(tmp_path, "--data-dir", tmp_path / "data", "--public-url", PUBLIC) as server:
        teacher, pupil = callers = [Caller([server], then[role]["token"]) for role in ("teacher", "pupil")]
        for caller, role in zip(callers, ("teacher", "pupil"), strict=True):
            for path, answer in then[role]["answers"].items():
                assert as_then(caller.ask("GET", path), answer) == answer
        for file in teacher.ask("GET", "/checkpoints"):
            assert hashlib.sha256(teacher.get(f"/checkpoints/{file['id']}/file").content).hexdigest() == file["sha256"]
        texts = [pupil.get(dataset["url"].removeprefix("api")).text for dataset in then["datasets"]]
        assert texts == ["the cat sat\n", "my essay\n"]

        joined = pupil.ask("POST", "/join", {"code": then["join_code"], "nickname": "new"})["membership"]
        board = teacher.ask("GET", f"/classes/{joined['class_id']}/board", params={"reveal": True})
        assert as_then(board[0]["report"], then["report"]) == then["report"]
        returned = pupil.ask("POST", "/return", {"personal_code": then["personal_code"]})["membership"]
        assert returned["pupil_id"] == board[0]["pupil_id"]
