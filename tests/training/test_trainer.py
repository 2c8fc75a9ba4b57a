import asyncio
import contextlib
import json
from dataclasses import replace

import numpy as np
import pytest

from chalklm.backends import TooLargeError
from chalklm.backends.numpy import NumpyBackend
from chalklm.errors import ChalkError
from chalklm.training import DivergedError, TrainerState
from chalklm.training.step import HIGHEST_LEVEL
from tests.small import assert_same, small_model, small_trainer, train

pytestmark = pytest.mark.anyio


async def weights_after(backend, *arguments, **settings):
    trainer = small_trainer(backend, *arguments, **settings)
    await train(trainer)
    return await trainer.model.read_weights()


@pytest.mark.parametrize("recipe", ["default", "v1", "v2"])
async def test_the_loss_falls(backend, recipe):
    trainer = small_trainer(backend, recipe, steps=60, rate=0.02, validate_every=30)
    last = (await train(trainer))[-1]
    assert last.step == len(trainer.history.losses) == 60
    assert [step for step, _ in trainer.history.validation] == [30, 60]
    assert last.validation_loss < trainer.history.losses[0] / 2


@pytest.mark.parametrize("layout", [{"accumulate": 2}, {"recompute": True}, {"accumulate": 4, "recompute": True}])
async def test_every_layout_gives_the_plain_step(backend, layout):
    assert_same(await weights_after(backend, **layout), await weights_after(backend), 2e-5)


async def test_recomputing_draws_the_same_dropout(backend):
    plain, again = [
        await weights_after(backend, model=small_model(dropout=0.3, layer_drop=0.3), recompute=recompute)
        for recompute in (False, True)
    ]
    assert_same(plain, again, 1e-6)


async def test_dropout_layer_drop_and_smoothing_act_in_training_alone(backend):
    plain = small_trainer(backend, steps=1)
    validation = await plain.validate()
    await train(plain)
    for options, settings in ({"dropout": 0.5}, {}), ({"layer_drop": 0.5}, {}), ({}, {"label_smoothing": 0.5}):
        trainer = small_trainer(backend, model=small_model(**options), steps=1, **settings)
        assert await trainer.validate() == pytest.approx(validation, abs=1e-5)
        await train(trainer)
        assert abs(trainer.history.losses[0] - plain.history.losses[0]) > 1e-4


async def test_a_smaller_layout_is_chosen_when_memory_is_short(backend):
    roomy = small_trainer(backend, batch=16).estimate()
    assert (roomy.layout.parts, roomy.layout.recompute) == (1, False)
    backend.memory_limit = roomy.memory // 2
    trainer = small_trainer(backend, batch=16)
    tight = trainer.estimate()
    assert tight.layout.parts > 1 and tight.memory <= backend.memory_limit
    assert all(weight.node.home is None for weight in trainer.model.parameters().values())
    assert (await train(trainer))[-1].memory == tight.memory
    backend.memory_limit = 10_000
    with pytest.raises(TooLargeError, match="fewer layers"):
        small_trainer(backend).estimate()


async def test_an_overflow_skips_the_step_and_lowers_the_scale(backend):
    trainer = small_trainer(backend, precision="mixed")
    await train(trainer, 2)
    weights, state = await trainer.model.read_weights(), await trainer.save_state()
    trainer.plans.level.write(126.0)  # enough to overflow f32 too
    await train(trainer, 3)
    assert_same(await trainer.model.read_weights(), weights)
    assert_same((await trainer.save_state()).arrays, state.arrays)
    assert await trainer.plans.level.read() == 125
    trainer.plans.level.write(8.0)
    await train(trainer)
    assert 8 < await trainer.plans.level.read() <= HIGHEST_LEVEL
    assert abs((await trainer.model.read_weights())["embedding"] - weights["embedding"]).max() > 1e-4


@pytest.mark.parametrize("precision", ["f32", "mixed"])
async def test_divergence_is_explained_and_the_weights_stay_numbers(backend, precision):
    trainer = small_trainer(backend, steps=500, rate=100, weight_decay=10, warmup=0, precision=precision)
    with pytest.raises(DivergedError, match="lower learning rate"):
        await train(trainer)
    assert trainer.step == len(trainer.history.losses) < 500
    assert all(np.isfinite(weight).all() for weight in (await trainer.model.read_weights()).values())


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [("default", {"keep_best": True, "validate_every": 2}), ("v1", {"accumulate": 2, "precision": "mixed"})],
)
async def test_a_resumed_run_is_the_run_that_never_stopped(backend, recipe, settings):
    whole, first, second = (
        small_trainer(backend, recipe, small_model(recipe, dropout=0.2), **settings) for _ in range(3)
    )
    await train(whole)
    await train(first, 3)
    state = await first.save_state()
    second.model.write_weights(await first.model.read_weights())
    second.load_state(TrainerState(state.arrays, json.loads(json.dumps(state.record))))
    await train(second)
    assert_same(await second.model.read_weights(), await whole.model.read_weights())
    assert_same((await second.save_state()).arrays, (await whole.save_state()).arrays)
    assert second.history.validation == whole.history.validation


async def test_a_resumed_run_keeps_its_layout_on_the_same_adapter(backend, monkeypatch):
    first = small_trainer(backend, accumulate=2)
    await train(first, 1)
    monkeypatch.setattr(backend, "restore_choices", lambda choices: True)
    second = small_trainer(backend)
    second.load_state(await first.save_state())
    assert second.estimate().layout == first.fit.layout


async def test_a_bad_state_is_refused_and_changes_nothing(backend):
    trainer = small_trainer(backend)
    await train(trainer, 2)
    state = await trainer.save_state()
    for damage in {"step": 5}, {"history": 3}, {"layout": {"parts": "x"}}, {"loss_scale_level": None}:
        with pytest.raises(ChalkError, match="damaged"):
            trainer.load_state(replace(state, record=state.record | damage))
    with pytest.raises(ChalkError, match="does not fit"):
        trainer.load_state(await small_trainer(backend, "default").save_state())
    assert (await trainer.save_state()).record == state.record


async def test_stop_then_run_goes_on(backend):
    trainer = small_trainer(backend, steps=30)
    async for _ in trainer.run():
        trainer.stop()
    assert trainer.step == len(trainer.history.losses) < 30
    trainer.close()
    await train(trainer)
    assert_same(await trainer.model.read_weights(), await weights_after(backend, steps=30))


async def test_looking_in_from_another_task_does_not_change_the_run(backend):
    trainer = small_trainer(backend, steps=30)
    run = asyncio.ensure_future(train(trainer))
    await trainer.statistics()
    await trainer.validate()
    async with trainer.paused():
        step = trainer.step
        assert (await trainer.save_state()).record["step"] == step == trainer.step
    await run
    assert_same(await trainer.model.read_weights(), await weights_after(backend, steps=30))


async def test_a_new_rate_and_training_on_need_no_new_plan(backend):
    trainer = small_trainer(backend)
    await train(trainer, 4)
    programs, weights = list(trainer.plans.programs), await trainer.model.read_weights()
    trainer.set_rate(0.0)
    await train(trainer)
    assert_same(await trainer.model.read_weights(), weights)
    trainer.set_rate(0.01)
    trainer.settings = replace(trainer.settings, steps=13)
    last = (await train(trainer))[-1]
    assert last.step == 13 and last.rate > 0
    assert abs((await trainer.model.read_weights())["embedding"] - weights["embedding"]).max() > 1e-3
    assert trainer.plans.programs == programs


async def test_the_best_weights_are_kept(backend):
    trainer = small_trainer(backend, steps=40, rate=0.01, decay=0, keep_best=True, validate_every=10)
    with pytest.raises(ChalkError, match="No best"):
        await trainer.use_best()
    await train(trainer, 20)
    best = await trainer.model.read_weights()
    trainer.set_rate(3.0)
    await train(trainer)
    assert min(trainer.history.validation, key=lambda point: point[1])[0] == 20
    assert await trainer.use_best() == 20
    assert_same(await trainer.model.read_weights(), best)


async def test_a_window_shorter_than_the_context(backend):
    short = await weights_after(backend, model=small_model(context=64), window=16)
    assert_same(short, await weights_after(backend), 1e-6)


async def test_a_pause_that_is_cancelled_loses_no_step(backend):
    trainer = small_trainer(backend)

    async def pause():
        async with trainer.paused():
            pass

    async with contextlib.aclosing(trainer.run()) as reports:
        await anext(reports)
        await trainer._queue_burst(2)  # as on a GPU, where a burst is still running at each report
        pausing = asyncio.create_task(pause())
        asyncio.get_running_loop().call_soon(pausing.cancel)
        await asyncio.wait([pausing])
        assert pausing.cancelled()
    await train(trainer)
    assert len(trainer.history.losses) == trainer.step == 8


async def test_two_plans_can_bring_the_same_weights_from_another_back_end(backend):
    class Slow(NumpyBackend):
        async def read(self, variable):
            values = await super().read(variable)
            await asyncio.sleep(0)
            return values

    model = small_model()
    weights, variables = await model.read_weights(), [weight.node for weight in model.parameters().values()]
    await Slow().take(variables)
    await asyncio.gather(backend.take(variables), backend.take(variables))
    assert_same(await model.read_weights(), weights)
