import numpy as np
import pytest

from chalklm.data import Split
from chalklm.errors import ChalkError
from chalklm.training import TrainSettings
from chalklm.training.batches import Batches, scoring_windows
from chalklm.training.train import schedule

COUNTING = Split(np.arange(103, dtype=np.uint16))


def rates(**settings):
    return [schedule(step, TrainSettings(**settings)) for step in range(settings["steps"])]


def test_the_learning_rate_rises_stays_and_falls():
    found = rates(steps=100, learning_rate=2, warmup=4, decay=0.5, final_rate=0.1)
    np.testing.assert_allclose(found[:4], [0.5, 1, 1.5, 2])
    np.testing.assert_allclose(found[4:51], 2)
    np.testing.assert_allclose(np.diff([*found[50:], 0.2]), -1.8 / 50)


def test_a_schedule_can_be_flat_and_a_short_run_has_a_short_warm_up():
    assert set(rates(steps=50, learning_rate=1, warmup=0, decay=0)) == {1}
    assert rates(steps=20, learning_rate=1, warmup=1000)[:2] == [0.5, 1]


@pytest.mark.parametrize(
    "bad", [{"learning_rate": float("nan")}, {"steps": 0}, {"batch": 2.5}, {"trainable": "head"}, {"precision": "f8"}]
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ChalkError, match=next(iter(bad))):
        TrainSettings(**bad)


def test_a_pass_predicts_no_token_twice_and_the_next_pass_differs():
    batches = Batches(COUNTING, 10, size=9, seed=1)
    (inputs, targets, mask), (second, *_) = batches.batch(0), batches.batch(1)
    assert (targets == inputs + 1).all() and mask == 1
    assert len(np.unique(targets)) == 90
    assert inputs.tolist() != second.tolist()


def test_batches_depend_only_on_the_seed_and_the_step():
    def inputs(size, steps, seed=1, skipped=0):
        batches = Batches(COUNTING, 10, size, seed, skipped)
        return np.concatenate([batches.batch(step)[0] for step in steps]).tolist()

    whole = inputs(40, [0])
    assert inputs(1, range(40)) == whole == inputs(1, range(39, -1, -1))[::-1]
    assert inputs(13, [0, 1], skipped=7) == whole[7:33]
    assert inputs(40, [0], seed=2) != whole


def test_the_shortest_text():
    assert Batches(Split(COUNTING.tokens[:11]), 10, 2, 0).batch(0)[1].tolist() == [list(range(1, 11))] * 2
    with pytest.raises(ChalkError, match="smaller context"):
        Batches(Split(COUNTING.tokens[:10]), 10, 2, 0)


@pytest.mark.parametrize("length", [None, 4])
def test_the_mask_lies_beside_the_targets_and_averages_one(length):
    split = Split(COUNTING.tokens, COUNTING.tokens % 3 == 0, np.array([0, 20, 51]))
    inputs, targets, mask = Batches(split, 10, 3, 0).batch(0, length)
    assert sorted(inputs[:, 0]) == [0, 20, 51] and mask.shape == (3, length or 10)
    np.testing.assert_allclose(mask, (targets % 3 == 0) / (targets % 3 == 0).mean(), rtol=1e-6)


@pytest.mark.parametrize("length", [2, 10, 11, 12, 103])
def test_scoring_predicts_each_token_once(length):
    tokens, counts = scoring_windows(Split(COUNTING.tokens[:length]), 10, 4, None)
    assert tokens[..., 1:][counts].tolist() == list(range(1, length))
