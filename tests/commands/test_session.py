"""The commands, as the page calls them."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from chalklm.commands import data, device, library, talk, train
from chalklm.commands.model import Choices
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from tests.small import TEXT, reading

pytestmark = pytest.mark.anyio


def choices(**changes):
    return Choices("tiny", changes={"width": 16, "context": 16, "layers": 1, "batch": 4, "steps": 12} | changes)


async def load(session, text):
    await data.load(session, [data.File("rhyme.txt", text.encode())])


async def written(session, prompt="the ", **sampling):
    return await talk.text(session, prompt, Sampling(**{"max_tokens": 30, "seed": 1} | sampling))


@pytest.fixture
async def session():
    session = await reading()
    await train.start(session, choices(), samples=False)
    return session


async def test_reports_hold_every_step_once_and_samples_run_from_first_to_last(session):
    events = []
    session.listeners.append(events.append)
    await train.start(session, choices())
    reports = [event for event in events if isinstance(event, train.Report)]
    assert [loss for report in reports for loss in report.losses] == list(session.run.history.losses)
    assert [point for report in reports for point in report.validation] == session.run.history.validation
    assert (session.run.samples[0].step, session.run.samples[-1].step) == (1, 12)


async def test_stop_queues_no_further_step(session):
    queued = []

    def stop(event):
        if isinstance(event, train.Report) and event.progress.step > 1:
            queued.append(session.run.step)
            session.interrupt()

    session.listeners.append(stop)
    await train.start(session, choices(steps=10**6), samples=False)
    assert session.run.step == queued[0]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda session: load(session, ""), "rhyme.txt is empty"),
        (lambda session: train.start(session, choices(context=4096)), "context of 4096"),
        (lambda session: train.start(session, choices(heads=3)), "among 3 heads"),
        (lambda session: train.start(session, choices(colour=3)), "no setting called 'colour'"),
        (lambda session: train.start(session, choices(width=16384, layers=128)), "needs at least"),
        (lambda session: train.resume(session), "already taken 12 steps"),
        (lambda session: written(session, "the ☃"), "☃"),
        (lambda session: library.open_bytes(session, "m.zip", b"PK\x03\x04 and no more"), "cut short"),
    ],
)
async def test_a_mistake_is_named_and_the_model_survives(session, mistake, cause):
    before = await written(session)
    with pytest.raises(ChalkError, match=cause):
        await mistake(session)
    assert await written(session) == before
    await train.resume(session, 14, samples=False)
    assert session.run.step == 14


@pytest.mark.parametrize(("prompt", "sampling"), [("", {}), ("the", {"temperature": 0}), (TEXT, {})], ids=range(3))
async def test_awkward_prompts_just_work(session, prompt, sampling):
    assert len(await written(session, prompt, **sampling)) == 30


async def test_padding_and_specials_are_never_drawn(session):
    assert session.run.model.config.vocab_size > session.run.tokeniser.size
    # They decode to nothing, so one drawn would leave the text short.
    assert len(await written(session, temperature=100, max_tokens=400)) == 400


async def test_a_saved_run_goes_on_only_with_its_own_text(session):
    await library.open_bytes(session, "m.zip", await library.save(session))
    await load(session, TEXT[::-1])
    with pytest.raises(ChalkError, match="another text"):
        await train.resume(session, 14)
    await load(session, TEXT)
    await train.resume(session, 14, samples=False)
    assert len(session.run.history.losses) == 14


def test_the_pages_types_are_current():
    subprocess.run([sys.executable, Path(__file__).parents[2] / "scripts" / "protocol.py", "--check"], check=True)


async def test_a_command_that_is_cancelled_while_the_device_opens_leaves_it_to_open(session):
    opening = asyncio.create_task(device.open(session, "numpy"))
    writing = asyncio.create_task(written(session))
    await asyncio.sleep(0)
    writing.cancel()
    assert (await opening).name == "numpy"
    assert await written(session)
