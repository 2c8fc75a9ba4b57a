"""A run that was made ready beforehand is the run that Train would have made."""

import asyncio

import numpy as np
import pytest

from chalklm.commands import ahead, data, device, train
from chalklm.commands.model import Choices
from chalklm.models.code import original_source
from tests.small import TEXT, reading

pytestmark = pytest.mark.anyio
SHAPE = {"width": 16, "context": 16, "layers": 1, "batch": 4, "steps": 6, "dropout": 0.1, "validate_every": 1}
CHOICES = Choices("tiny", changes=SHAPE)


@pytest.fixture
async def session():
    """It counts the plans that it compiles."""
    session = await reading()
    await device.open(session, "wasm")
    backend, session.built, session.events = await session.backend(), [], []
    build = backend.build
    backend.build = lambda *given: (session.built.append(given), build(*given))[1]
    session.listeners.append(session.events.append)
    return session


async def outcome(session, choices=CHOICES, **options):
    session.events.clear()
    await train.start(session, choices, **options)
    reports = [event for event in session.events if isinstance(event, train.Report)]
    losses, scores = ([x for report in reports for x in getattr(report, name)] for name in ("losses", "validation"))
    weights = await session.run.model.read_weights()
    return losses, scores, np.concatenate([weight.ravel() for weight in weights.values()]).tolist()


async def test_train_then_compiles_nothing_and_gives_the_same_numbers(session):
    await ahead.prepare(session, CHOICES)
    assert session.run is None and len(session.built) >= 3
    session.built.clear()
    prepared = await outcome(session)
    assert not session.built
    assert prepared == await outcome(session) and len(prepared[0]) == 6


@pytest.mark.parametrize("pauses", [0, 3, 12])
async def test_train_may_be_pressed_at_any_moment(session, pauses):
    preparing = asyncio.ensure_future(ahead.prepare(session, CHOICES))
    for _ in range(pauses):
        await asyncio.sleep(0)
    assert await outcome(session) == await outcome(session)
    await preparing


@pytest.mark.parametrize("change", ["text", "seed", "until", "back end"])
async def test_it_is_not_used_once_anything_has_changed(session, change):
    await ahead.prepare(session, CHOICES)
    if change == "text":
        await data.load(session, [data.File("rhyme.txt", TEXT.upper().encode())])
    if change == "back end":
        await device.open(session, "numpy")
    choices = Choices("tiny", changes=SHAPE | {"seed": int(change == "seed")})
    until = 1 if change == "until" else None
    first = await outcome(session, choices, until=until)
    assert session.run.backend is await session.backend()
    assert session.run.tokeniser.unknown("t") if change == "text" else not session.run.tokeniser.unknown("t")
    assert first == await outcome(session, choices, until=until) and len(first[0]) == (until or 6)


@pytest.mark.parametrize("choices", [Choices(code=original_source() + "1 / 0"), Choices(loop="1 / 0"), Choices("baby")])
async def test_edited_code_and_large_runs_wait_to_be_asked(session, choices):
    await ahead.prepare(session, choices)
    assert not session.built
