"""Runs that would not fit, and runs that blow up."""

import re

import pytest

from chalklm.backends import TooLargeError
from chalklm.backends.numpy import NumpyBackend
from chalklm.training import PRESETS, DivergedError, rewinding
from tests.small import assert_same, small_model, small_trainer, train

pytestmark = pytest.mark.anyio


def cramped(megabytes):
    backend = NumpyBackend()
    backend.memory_limit = megabytes * 2**20
    return backend


def test_the_preset_that_a_refusal_names_is_the_largest_that_fits():
    with pytest.raises(TooLargeError, match=r"the preset tiny .* will fit"):
        small_trainer(cramped(8), model=small_model(width=4096)).estimate()

    def estimate(name):
        shape = {field: getattr(PRESETS[name], field) for field in ("layers", "heads", "width", "context")}
        return small_trainer(cramped(8), model=small_model(**shape), batch=PRESETS[name].batch).estimate()

    assert estimate("tiny").memory <= 8 * 2**20
    with pytest.raises(TooLargeError):
        estimate("small")


def test_the_context_that_a_refusal_names_fits():
    with pytest.raises(TooLargeError) as refusal:
        small_trainer(cramped(4), model=small_model(context=1024)).estimate()
    context = int(re.search(r"of (\d+) tokens will fit", str(refusal.value))[1])
    assert small_trainer(cramped(4), model=small_model(context=context)).estimate().memory <= 4 * 2**20


async def test_a_run_that_blows_up_goes_back_to_the_run_as_it_was(monkeypatch):
    monkeypatch.setattr(rewinding, "LEAST_SECONDS", 0)
    monkeypatch.setattr(rewinding, "TIME_SHARE", 1e9)
    monkeypatch.setattr("chalklm.training.trainer.REPORT_SECONDS", 0)
    monkeypatch.setattr("chalklm.training.trainer.BURST_SECONDS", 0)
    trainer, twin = (small_trainer(NumpyBackend(), steps=400, clip=0.0, weight_decay=1.0) for _ in range(2))
    with pytest.raises(DivergedError, match="lower learning rate") as stopped:
        async for progress in rewinding.run_guarded(trainer):
            if progress.step == 20:
                trainer.set_rate(100)
    assert 15 <= trainer.step <= 20
    assert f"from step {trainer.step}." in str(stopped.value)
    trainer.set_rate(twin.settings.rate)
    await train(trainer, 30)
    await train(twin, 30)
    assert_same(await trainer.model.read_weights(), await twin.model.read_weights())


async def test_a_stop_during_the_first_copy_is_kept():
    trainer = small_trainer(NumpyBackend())
    reports = [progress async for progress in rewinding.run_guarded(trainer, stopped=lambda: trainer.fit is not None)]
    assert (reports, trainer.step) == ([], 0)
