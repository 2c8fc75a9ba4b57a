"""Files that each release wrote, and what it got from them. They are never made again."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import chalklm
from chalklm.files.checkpoint import check_checkpoint
from chalklm.tokenisers import tokeniser_from_json

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/checkpoints.json"))
CHECKPOINTS = {
    f"{release.name}/{name}": (release / name, then)
    for release in RELEASES
    for name, then in json.loads((release / "checkpoints.json").read_bytes()).items()
}
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def assert_logits(model, wanted):
    np.testing.assert_allclose(model.logits("the cat")[: len(wanted)], wanted, rtol=0, atol=1e-4)


def run_in(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("run.json"))


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_gives_the_same_logits_and_resumes_as_if_it_had_never_stopped(name, tmp_path):
    path, then = CHECKPOINTS[name]
    edited = path.name == "code.zip"
    summary = check_checkpoint(io.BytesIO(path.read_bytes()), name)
    model = chalklm.load(path, backend="numpy", run_code=edited)
    assert (summary.edited, summary.step) == (edited, 4)
    assert_logits(model, then["logits"])

    model.save(tmp_path / "again.zip")
    old, new = run_in(path), run_in(tmp_path / "again.zip")
    assert all(new[part] == old[part] for part in ("history", "samples", "source"))

    model.train_on(2, path.parent / then["text"])
    assert_logits(model, then["logits_after_two_steps"])


@each_release
def test_an_adapter_saved_alone(release):
    model = chalklm.load(release / "char.zip", backend="numpy")
    assert model.adapters.load(release / "adapter.zip") == "style"
    assert_logits(model, CHECKPOINTS[f"{release.name}/tuned.zip"][1]["logits"])


@each_release
def test_the_tokenisers_that_come_from_other_tools(release):
    for then in json.loads((release / "tokenisers.json").read_bytes()):
        assert tokeniser_from_json(then["stored"]).encode(then["text"]).tolist() == then["ids"]
