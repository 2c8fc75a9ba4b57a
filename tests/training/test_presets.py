import pytest

from chalklm.errors import ChalkError
from chalklm.training.presets import plan_run


def test_a_large_model_on_a_short_text_gets_dropout_unless_the_user_decides():
    assert plan_run("small", "default", 65, characters=200_000)[0].dropout == 0.2
    assert plan_run("small", "default", 65, {"dropout": 0}, characters=200_000)[0].dropout == 0
    assert plan_run("small", "default", 65, characters=1_000_000)[0].dropout == 0
    assert plan_run("tiny", "default", 65, characters=200_000)[0].dropout == 0
    assert plan_run("small", "v2", 65, characters=200_000)[0].dropout == 0


def test_changes_reach_both_the_model_and_the_settings():
    config, settings = plan_run("small", "default", 65, {"width": 48, "steps": 7})
    assert (config.vocab_size, config.width, settings.steps, settings.head_factor) == (68, 48, 7, 0.5)


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"width": 50}, "among 4 heads"), ({"depth": 2}, "no setting called 'depth'"), ({"batch": "8"}, "whole number")],
)
def test_bad_changes_are_named(changes, words):
    with pytest.raises(ChalkError, match=words):
        plan_run("small", "default", 65, changes)


def test_a_preset_keeps_its_own_dropout_until_the_run_passes_over_the_text_twelve_times():
    assert plan_run("baby", "default", 65, characters=1_000_000)[0].dropout == 0.1
    assert plan_run("baby", "default", 65, characters=500_000)[0].dropout == 0.2


def test_weights_decay_more_where_the_text_would_be_learned_by_heart():
    assert plan_run("small", "default", 65, characters=1_000_000)[1].weight_decay == 0.03
    assert plan_run("small", "default", 65, characters=200_000)[1].weight_decay == 0.1
    assert plan_run("small", "default", 65, {"weight_decay": 0}, characters=200_000)[1].weight_decay == 0
