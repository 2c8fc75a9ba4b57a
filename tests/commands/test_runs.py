"""The record that the page keeps of a run."""

import numpy as np
import pytest

from chalklm.commands import control, data, device, runs, train
from chalklm.commands.model import Choices
from chalklm.commands.session import Session
from tests.small import TEXT

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def test_a_record_has_a_time_for_each_step_and_the_settings_as_they_now_are():
    session = Session()
    await device.open(session, "numpy")
    await data.load(session, [data.File("rhyme.txt", TEXT.encode())])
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
