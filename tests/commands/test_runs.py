"""The record that the page keeps of a run."""

from importlib.resources import files

import numpy as np
import pytest

from chalklm.commands import control, runs, train
from chalklm.commands.model import Choices
from tests.small import reading

pytestmark = pytest.mark.anyio


@pytest.fixture
async def session():
    return await reading()


async def test_a_record_has_a_time_for_each_step_and_the_settings_as_they_now_are(session):
    await train.start(session, Choices("mini", changes={"steps": 12, "batch": 2}), samples=False)
    await control.set_rate(session, 0.001)
    await train.resume(session, 20, samples=False)
    record, history = await runs.record(session), session.held.history()
    assert list(record.losses) == list(history.losses)
    assert len(record.seconds) == 20
    assert np.all(np.diff(record.seconds) >= 0)
    assert [record.seconds[step - 1] for step, _ in history.clock] == pytest.approx([at for _, at in history.clock])
    assert record.validation == history.validation
    assert record.facts.items() >= {"text": "rhyme", "steps": 20, "rate": 0.001, "width": 32, "adapter": None}.items()


async def test_a_record_tells_one_edit_of_the_model_from_another(session):
    source, marks = (files("chalklm.models") / "gpt.py").read_text("utf-8"), []
    for code in (None, source + "# one\n", source + "# two\n"):
        await train.start(session, Choices("mini", changes={"steps": 1, "batch": 2}, code=code), samples=False)
        marks.append((await runs.record(session)).facts["code"])
    assert marks[0] is None
    assert len(set(marks)) == 3
