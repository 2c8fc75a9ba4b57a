"""What the page keeps of a model and its run."""

from importlib.resources import files

import numpy as np
import pytest

from chalklm.commands import data, library, train, workspace
from chalklm.commands.model import Choices
from chalklm.errors import ChalkError
from tests.small import reading

pytestmark = pytest.mark.anyio


@pytest.fixture
async def session():
    return await reading()


async def test_a_record_has_a_time_for_each_step_and_the_settings_as_they_now_are(session):
    await train.start(session, Choices("mini", changes={"steps": 12, "batch": 2}), samples=False)
    await train.set_learning_rate(session, 0.001)
    await train.resume(session, 20, samples=False)
    record, history = await workspace.record(session), session.run.history
    assert list(record.losses) == list(history.losses)
    assert len(record.seconds) == 20
    assert np.all(np.diff(record.seconds) >= 0)
    assert [record.seconds[step - 1] for step, _ in history.clock] == pytest.approx([at for _, at in history.clock])
    assert record.validation == history.validation
    assert (
        record.facts.items()
        >= {"text": "rhyme", "steps": 20, "learning_rate": 0.001, "width": 32, "adapter": None}.items()
    )


async def test_a_record_tells_one_edit_of_the_model_from_another(session):
    source, marks = (files("chalklm.models") / "gpt.py").read_text("utf-8"), []
    for code in (None, source + "# one\n", source + "# two\n"):
        await train.start(session, Choices("mini", changes={"steps": 1, "batch": 2}, code=code), samples=False)
        marks.append((await workspace.record(session)).facts["code"])
    assert marks[0] is None
    assert len(set(marks)) == 3


async def test_a_snapshots_checksum_follows_the_run_and_not_its_name(session):
    await train.start(session, Choices("mini", changes={"steps": 2, "batch": 2}), samples=False)
    first = await workspace.snapshot(session, "first")
    await library.open_bytes(session, "file", await workspace.renamed(session, first.content, "second"))
    assert session.run.name == "second"
    assert (await workspace.snapshot(session, "third")).checksum == first.checksum
    await train.set_learning_rate(session, 0.001)
    assert (await workspace.snapshot(session, "third")).checksum != first.checksum


async def test_a_restored_run_is_given_its_text_and_the_sessions_stays(session):
    poem = [data.File("poem.txt", b"a hen met an ox and ran home. " * 80)]
    await data.load(session, poem)
    await train.start(session, Choices("mini", changes={"steps": 4, "batch": 2}), until=2, samples=False)
    saved, before = await library.save(session), await train.statistics(session)
    await data.load_task(session, "addition")
    await library.open_bytes(session, "file", saved)
    with pytest.raises(ChalkError, match="another text"):
        await workspace.give_text(session)
    await workspace.give_text(session, poem)
    assert (await train.statistics(session)).loss == before.loss
    await train.resume(session, samples=False)
    assert len(session.run.history.losses) == 4 and session.dataset_name == "addition"
