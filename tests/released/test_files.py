"""Files that each release wrote, and what it got from them. They are never made again."""

import io
import json
import zipfile

import numpy as np
import pytest

import chalklm
from chalklm.classroom.parcels import read_hand_in, read_lesson
from chalklm.commands import library
from chalklm.files.checkpoint import check_checkpoint
from chalklm.files.opening import ModelFiles
from chalklm.records import to_json
from chalklm.tokenisers import tokeniser_from_json
from tests.released.records import RELEASES, as_then


def listed_in(index):
    """Each file with what it gave, from the releases that wrote that kind."""
    return {
        f"{release.name}/{name}": (release / name, then)
        for release in RELEASES
        for path in release.glob(index)
        for name, then in json.loads(path.read_bytes()).items()
    }


CHECKPOINTS, CHANGES, LESSONS, HAND_INS = (
    listed_in(f"{kind}.json") for kind in ("checkpoints", "changes", "lessons", "hand-ins")
)
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def assert_logits(model, wanted):
    np.testing.assert_allclose(model.logits("the cat")[: len(wanted)], wanted, rtol=0, atol=1e-4)


def run_in(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("run.json"))


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_gives_the_same_logits_and_resumes_as_if_it_had_never_stopped(name, tmp_path):
    path, then = CHECKPOINTS[name]
    edited = any(member.name.endswith(".py") for member in zipfile.Path(path).iterdir())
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


@pytest.mark.parametrize("name", CHANGES)
def test_a_large_models_changes_come_back_on_its_own_files(name):
    path, then = CHANGES[name]
    base = path.with_name(then["base"])
    model, changes = chalklm.load(base, backend="numpy"), io.BytesIO(path.read_bytes())
    files = [ModelFiles(base.name, {base.name: base})]
    model._wait(library.open_files(model._session, files, bits=then["bits"], changes=changes))
    assert_logits(model, then["logits"])


@pytest.mark.parametrize("name", LESSONS)
def test_a_lessons_file(name):
    path, then = LESSONS[name]
    record, files = read_lesson(io.BytesIO(path.read_bytes()), name)
    assert as_then(record, then) == then
    assert files == {id: path.with_name(file).read_bytes() for id, file in then["files"].items()}


@pytest.mark.parametrize("name", HAND_INS)
def test_a_hand_in(name):
    path, then = HAND_INS[name]
    record, _, facts = read_hand_in(io.BytesIO(path.read_bytes()), name)
    assert as_then(to_json({"record": record, "facts": facts}), then) == then
