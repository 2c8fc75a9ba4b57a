"""Runs that would not fit, and runs that blow up."""

import asyncio
import re
from dataclasses import replace

import pytest

from chalklm.backends import TooLargeError
from chalklm.backends.numpy import NumpyBackend
from chalklm.models import GPT
from chalklm.training import rewinding
from chalklm.training.driver import DivergedError
from chalklm.training.presets import PRESETS
from tests.small import assert_same, small_model, small_run, train

pytestmark = pytest.mark.anyio


def cramped(megabytes):
    backend = NumpyBackend()
    backend.memory_limit = megabytes * 2**20
    return backend


def test_the_preset_that_a_refusal_names_is_the_largest_that_fits():
    huge = GPT(replace(small_model().config, width=4096))  # an estimate needs none of its 400M weights drawn
    with pytest.raises(TooLargeError, match=r"the preset tiny .* will fit"):
        small_run(cramped(8), model=huge).estimate()

    def estimate(name):
        shape = {field: getattr(PRESETS[name], field) for field in ("layers", "heads", "width", "context")}
        return small_run(cramped(8), model=small_model(**shape), batch=PRESETS[name].batch).estimate()

    assert estimate("tiny").memory <= 8 * 2**20
    with pytest.raises(TooLargeError):
        estimate("small")


def test_the_context_that_a_refusal_names_fits():
    with pytest.raises(TooLargeError) as refusal:
        small_run(cramped(4), model=small_model(context=1024)).estimate()
    context = int(re.search(r"of (\d+) tokens will fit", str(refusal.value))[1])
    assert small_run(cramped(4), model=small_model(context=context)).estimate().memory <= 4 * 2**20


async def test_a_run_that_blows_up_goes_back_to_the_run_as_it_was(monkeypatch):
    monkeypatch.setattr(rewinding, "LEAST_SECONDS", 0)
    monkeypatch.setattr(rewinding, "TIME_SHARE", 1e9)
    monkeypatch.setattr("chalklm.training.driver.REPORT_SECONDS", 0)
    monkeypatch.setattr("chalklm.training.driver.BURST_SECONDS", 0)
    run, twin = (small_run(NumpyBackend(), steps=400, clip=0.0, weight_decay=1.0) for _ in range(2))
    with pytest.raises(DivergedError, match="lower learning rate") as stopped:
        async for progress in run.train():
            if progress.step == 20:
                run.settings = replace(run.settings, learning_rate=100)
    assert 15 <= run.step <= 20
    assert f"from step {run.step}." in str(stopped.value)
    run.settings = twin.settings
    await train(run, 30)
    await train(twin, 30)
    assert_same(await run.model.read_weights(), await twin.model.read_weights())


async def test_a_stop_during_the_first_copy_is_kept():
    run = small_run(NumpyBackend())
    asyncio.get_running_loop().call_soon(run.stop)
    reports = await train(run)
    assert (reports, run.step) == ([], 0)
