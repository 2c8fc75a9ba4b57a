import numpy as np
import pytest

from chalklm.data import Split
from chalklm.errors import ChalkError
from chalklm.training import TrainSettings
from chalklm.training.batches import Batches, scoring_windows

COUNTING = Split(np.arange(103, dtype=np.uint16))


def test_the_rate_rises_stays_and_falls():
    rates = TrainSettings(steps=100, rate=2, warmup=4, decay=0.5, final_rate=0.1).rates(np.arange(120))
    np.testing.assert_allclose(rates[:4], [0.5, 1, 1.5, 2])
    np.testing.assert_allclose(rates[4:51], 2)
    np.testing.assert_allclose(np.diff(rates[50:101]), -1.8 / 50)
    np.testing.assert_allclose(rates[100:], 0.2)


def test_a_schedule_can_be_flat_and_a_short_run_has_a_short_warm_up():
    assert set(TrainSettings(steps=50, rate=1, warmup=0, decay=0).rates(np.arange(60))) == {1}
    assert TrainSettings(steps=20, rate=1, warmup=1000).rates(np.arange(2)).tolist() == [0.5, 1]


@pytest.mark.parametrize(
    "bad", [{"rate": float("nan")}, {"steps": 0}, {"batch": 2.5}, {"trainable": "head"}, {"precision": "f8"}]
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ChalkError, match=next(iter(bad))):
        TrainSettings(**bad)


def test_a_pass_predicts_no_token_twice_and_the_next_pass_differs():
    batches = Batches(COUNTING, 10, seed=1)
    size = len(batches.places)
    (first, _), (second, _) = batches.take(0, size), batches.take(size, size)
    assert (np.diff(first.astype(int)) == 1).all()
    assert len(np.unique(first[:, 1:])) == size * 10 >= 90
    assert first.tolist() != second.tolist()


def test_batches_depend_only_on_the_seed_and_the_position():
    whole, _ = Batches(COUNTING, 10, seed=1).take(0, 40)
    np.testing.assert_array_equal(Batches(COUNTING, 10, seed=1).take(7, 26)[0], whole[7:33])
    assert Batches(COUNTING, 10, seed=2).take(0, 40)[0].tolist() != whole.tolist()


def test_the_shortest_text():
    assert Batches(Split(COUNTING.tokens[:11]), 10, 0).take(0, 2)[0].tolist() == [list(range(11))] * 2
    with pytest.raises(ChalkError, match="smaller context"):
        Batches(Split(COUNTING.tokens[:10]), 10, 0)


def test_the_mask_lies_beside_the_targets():
    split = Split(COUNTING.tokens, COUNTING.tokens % 3 == 0, np.array([0, 20, 51]))
    tokens, mask = Batches(split, 10, 0).take(0, 3)
    assert sorted(tokens[:, 0]) == [0, 20, 51]
    np.testing.assert_array_equal(mask, tokens[:, 1:] % 3 == 0)


@pytest.mark.parametrize("length", [2, 10, 11, 12, 103])
def test_scoring_predicts_each_token_once(length):
    tokens, counts = scoring_windows(Split(COUNTING.tokens[:length]), 10, 4, None)
    assert tokens[..., 1:][counts].tolist() == list(range(1, length))
