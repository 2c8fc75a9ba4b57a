import asyncio
import contextlib
from dataclasses import replace

import pytest

from chalklm.backends import TooLargeError
from chalklm.backends.numpy import NumpyBackend
from chalklm.errors import ChalkError
from chalklm.inspection.statistics import statistics
from chalklm.models.code import original_source
from chalklm.training.driver import DivergedError
from tests.small import assert_same, descending, reopened, small_model, small_run, train

pytestmark = pytest.mark.anyio


async def weights_after(backend, *arguments, **settings):
    run = small_run(backend, *arguments, **settings)
    await train(run)
    return await run.model.read_weights()


@pytest.mark.parametrize("recipe", ["default", "v1", "v2"])
async def test_the_loss_falls(backend, recipe):
    run = small_run(backend, recipe, steps=60, learning_rate=0.02, validate_every=30)
    last = (await train(run))[-1]
    assert last.step == len(run.history.losses) == 60
    assert [step for step, _ in run.history.validation] == [30, 60]
    assert last.validation_loss < run.history.losses[0] / 2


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
    plain = small_run(backend, steps=1)
    validation = (await plain.score()).loss
    await train(plain)
    for options, settings in ({"dropout": 0.5}, {}), ({"layer_drop": 0.5}, {}), ({}, {"label_smoothing": 0.5}):
        run = small_run(backend, model=small_model(**options), steps=1, **settings)
        assert (await run.score()).loss == pytest.approx(validation, abs=1e-5)
        await train(run)
        assert abs(run.history.losses[0] - plain.history.losses[0]) > 1e-4


async def test_a_smaller_layout_is_chosen_when_memory_is_short(backend):
    roomy = small_run(backend, batch=16).estimate()
    assert (roomy.layout.micro_batches, roomy.layout.recompute) == (1, False)
    backend.memory_limit = roomy.memory // 2
    run = small_run(backend, batch=16)
    tight = run.estimate()
    assert tight.layout.micro_batches > 1 and tight.memory <= backend.memory_limit
    assert all(weight.variable.home is None for weight in run.model.parameters().values())
    assert (await train(run))[-1].memory == tight.memory
    backend.memory_limit = 10_000
    with pytest.raises(TooLargeError, match="fewer layers"):
        small_run(backend).estimate()


async def test_an_overflow_skips_the_step_and_halves_the_loss_scale(backend):
    run = small_run(backend, precision="mixed")
    await train(run, 2)
    assert await run.log_scale.read() == 12 + 2 / 512
    weights, saved = await run.model.read_weights(), await run.saved()
    run.log_scale.write(126.5)  # enough to overflow f32 too
    await train(run, 3)
    assert_same(await run.model.read_weights(), weights)
    assert_same((await run.saved()).arrays, saved.arrays)
    assert await run.log_scale.read() == 125
    run.log_scale.write(20 - 3 / 512)
    await train(run)
    assert await run.log_scale.read() == 20  # five more good steps, of which three had room to rise
    assert abs((await run.model.read_weights())["embedding"] - weights["embedding"]).max() > 1e-4


@pytest.mark.parametrize("clip", [0, 0.1])
async def test_the_loss_scale_is_taken_out_again(backend, clip):
    """Plain descent, since AdamW and Muon would hide a gradient's size."""
    runs = [descending(backend, precision=precision, clip=clip) for precision in ("f32", "mixed")]
    plain, mixed = [(await train(run))[-1] for run in runs]
    assert runs[1].layout.half and mixed.gradient_norm == pytest.approx(plain.gradient_norm, rel=1e-5)
    assert_same(*[await run.model.read_weights() for run in runs], 1e-6)


@pytest.mark.parametrize(("precision", "tries"), [("f32", 1), ("mixed", 25)])
async def test_a_step_that_is_no_number_changes_nothing_and_ends_the_run(backend, monkeypatch, precision, tries):
    """With no copies to go back to. Mixed precision first tries every smaller loss scale."""
    monkeypatch.setattr("chalklm.training.rewinding.MOST_PARAMETERS", 0)
    monkeypatch.setattr("chalklm.training.driver.BURST_SECONDS", 0)
    poisoned = original_source("loop").replace("targets, mask, schedule", "targets, mask if i < 3 else 1e39, schedule")
    run, twin = (small_run(backend, loop=loop, steps=100, precision=precision) for loop in (poisoned, None))
    with pytest.raises(DivergedError, match=r"near step 4, .* lower learning rate"):
        await train(run)
    await train(twin, 3)
    assert 3 + tries <= run.step == len(run.history.losses) <= 4 + tries
    assert_same(await run.model.read_weights(), await twin.model.read_weights())


async def test_steps_that_a_save_collects_are_still_reported_and_judged(backend, monkeypatch):
    monkeypatch.setattr("chalklm.training.driver.BURST_SECONDS", 100)  # so steps are on the device at each report
    monkeypatch.setattr("chalklm.training.driver.REPORT_SECONDS", 0)

    async def saved_at_each_report(run, stop_at=None):
        async for progress in run.train():
            if stop_at and progress.step >= stop_at:
                run.stop()
            async with run.paused():
                pass
        return progress.step

    stopped = small_run(backend, steps=100)
    assert await saved_at_each_report(stopped, 2) == stopped.step > 5
    poisoned = original_source("loop").replace("targets, mask, schedule", "targets, mask if i < 9 else 1e39, schedule")
    with pytest.raises(DivergedError):
        await saved_at_each_report(small_run(backend, loop=poisoned, steps=100))


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [("default", {"keep_best": True, "validate_every": 2}), ("v1", {"accumulate": 2, "precision": "mixed"})],
)
async def test_a_resumed_run_is_the_run_that_never_stopped(backend, recipe, settings):
    whole, first = (small_run(backend, recipe, small_model(recipe, dropout=0.2), **settings) for _ in range(2))
    await train(whole)
    await train(first, 3)
    second = await reopened(first)
    await train(second)
    assert_same(await second.model.read_weights(), await whole.model.read_weights())
    ours, theirs = await second.saved(), await whole.saved()
    assert_same(ours.arrays, theirs.arrays)
    assert ours.record["loss_scale_level"] == theirs.record["loss_scale_level"] == 12 + whole.layout.half * 8 / 512
    assert ours.record["history"]["losses"] == theirs.record["history"]["losses"]
    assert second.history.validation == whole.history.validation
    assert (await reopened(whole)).history.loss == whole.history.loss
    assert await second.use_best() == await whole.use_best() if "keep_best" in settings else not second.best_windows


@pytest.mark.parametrize("same_adapter", [True, False])
async def test_a_resumed_run_keeps_its_layout_on_the_same_adapter(backend, monkeypatch, same_adapter):
    first = small_run(backend, accumulate=2)
    await train(first, 1)
    monkeypatch.setattr(backend, "restore_choices", lambda choices: same_adapter)
    second = await reopened(first)
    second.settings = replace(second.settings, accumulate=None)
    await train(second, 2)
    assert second.layout.micro_batches == (2 if same_adapter else 1)


async def test_a_bad_state_is_refused_and_changes_nothing(backend):
    run = small_run(backend)
    await train(run, 2)
    state = await run.saved()
    for damage in {"step": 5}, {"history": 3}, {"layout": {"parts": "x"}}, {"loss_scale_level": None}:
        with pytest.raises(ChalkError, match="damaged"):
            run.restore(replace(state, record=state.record | damage))
    assert (await run.saved()).record == state.record
    await train(other := small_run(backend, "default"), 2)
    run.restore(replace(await other.saved(), settings=run.settings))
    with pytest.raises(ChalkError, match="does not fit"):
        await train(run)


async def test_stop_then_run_goes_on(backend):
    run = small_run(backend, steps=30)
    async for _ in run.train():
        run.stop()
    assert run.step == len(run.history.losses) < 30
    run.close()
    await train(run)
    assert_same(await run.model.read_weights(), await weights_after(backend, steps=30))


async def test_looking_in_from_another_task_does_not_change_the_run(backend):
    run = small_run(backend, steps=30)
    training = asyncio.ensure_future(train(run))
    await statistics(run)
    await run.score()
    async with run.paused():
        step = run.step
        assert (await run.saved()).record["step"] == step == run.step
    await training
    assert_same(await run.model.read_weights(), await weights_after(backend, steps=30))


async def test_a_new_rate_and_training_on_need_no_new_plan(backend):
    run = small_run(backend)
    await train(run, 4)
    programs, weights = list(run.driver.stepper.latest.programs), await run.model.read_weights()
    run.settings = replace(run.settings, learning_rate=0.0)
    await train(run)
    assert_same(await run.model.read_weights(), weights)
    run.settings = replace(run.settings, learning_rate=0.01)
    run.settings = replace(run.settings, steps=13)
    last = (await train(run))[-1]
    assert last.step == 13 and last.rate > 0
    assert abs((await run.model.read_weights())["embedding"] - weights["embedding"]).max() > 1e-3
    assert run.driver.stepper.latest.programs == programs


async def test_the_best_weights_are_kept(backend):
    run = small_run(backend, steps=40, learning_rate=0.01, decay=0, keep_best=True, validate_every=10)
    with pytest.raises(ChalkError, match="No best"):
        await run.use_best()
    await train(run, 20)
    best = await run.model.read_weights()
    run.settings = replace(run.settings, learning_rate=3.0)
    await train(run)
    assert min(run.history.validation, key=lambda point: point[1])[0] == 20
    assert await run.use_best() == 20
    assert_same(await run.model.read_weights(), best)


async def test_a_window_shorter_than_the_context(backend):
    short = await weights_after(backend, model=small_model(context=64), window=16)
    assert_same(short, await weights_after(backend), 1e-6)


async def test_a_pause_that_is_cancelled_loses_no_step(backend):
    run = small_run(backend)

    async def pause():
        async with run.paused():
            pass

    async with contextlib.aclosing(run.train()) as reports:
        await anext(reports)
        await run.driver._queue(2)
        run.driver._bursts[-1].replays.append(late := asyncio.Future())  # as on a GPU, where a burst is still running
        pausing = asyncio.create_task(pause())
        asyncio.get_running_loop().call_soon(pausing.cancel)
        await asyncio.wait([pausing])
        assert pausing.cancelled()
        late.set_result({})
    await train(run)
    assert len(run.history.losses) == run.step == 8


async def test_two_plans_can_bring_the_same_weights_from_another_back_end(backend):
    class Slow(NumpyBackend):
        async def read(self, variable):
            values = await super().read(variable)
            await asyncio.sleep(0)
            return values

    model = small_model()
    weights, variables = await model.read_weights(), [weight.variable for weight in model.parameters().values()]
    await Slow().take(variables)
    await asyncio.gather(backend.take(variables), backend.take(variables))
    assert_same(await model.read_weights(), weights)
