"""The data directory that each release's server wrote, and the answers that it gave. The secrets open nothing else."""

import hashlib
import json
import shutil

import pytest

from tests.released.records import RELEASES, as_then
from tests.server.hosting import PUBLIC, Caller, Server, until


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_class_opens_whole(release, tmp_path):
    then = json.loads((release / "server.json").read_bytes())
    shutil.unpack_archive(release / "server.zip", tmp_path / "data")
    with Server(tmp_path, "--data-dir", tmp_path / "data", "--public-url", PUBLIC) as server:
        teacher, pupil = callers = [Caller([server], then[role]["token"]) for role in ("teacher", "pupil")]
        for caller, role in zip(callers, ("teacher", "pupil"), strict=True):
            for path, answer in then[role]["answers"].items():
                assert as_then(caller.ask("GET", path), answer) == answer
        for kind in "checkpoints", "notebooks":
            for file in teacher.ask("GET", f"/{kind}"):
                assert hashlib.sha256(teacher.get(f"/{kind}/{file['id']}/file").content).hexdigest() == file["sha256"]
        texts = [pupil.get(dataset["url"].removeprefix("api")).text for dataset in then["datasets"]]
        assert texts == ["the cat sat\n", "my essay\n"]

        # A hand-in's run is read from its file, and the new columns take values.
        hand_ins = {"params": {"purpose": "hand-in"}}
        run = until(lambda: teacher.ask("GET", "/checkpoints", **hand_ins)[0]["run"])
        assert (run["step"], run["backend"], len(run["curve"])) == (4, then["report"]["backend"], 4)
        pupil.ask("PUT", "/me/sheet", {"id": "tokens", "title": "Tokens", "done": 1, "steps": 5})
        [group] = teacher.ask("GET", "/classes")
        assert f",4,{run['loss']}," in (results := teacher.get(f"/classes/{group['id']}/results.csv").text)
        assert "Tokens: parts_done" in results

        joined = pupil.ask("POST", "/join", {"code": then["join_code"], "nickname": "new"})["membership"]
        board = teacher.ask("GET", f"/classes/{joined['class_id']}/board", params={"reveal": True})
        assert as_then(board[0]["report"], then["report"]) == then["report"]
        returned = pupil.ask("POST", "/return", {"personal_code": then["personal_code"]})["membership"]
        assert returned["pupil_id"] == board[0]["pupil_id"]
