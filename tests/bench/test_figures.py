"""The arithmetic between a measurement and its verdict."""

import inspect
import json
import re
from types import SimpleNamespace

import pytest

from bench.curves import best_loss, seconds_to
from bench.report import Report
from bench.suites import find_suites, step
from tests.docs.pages import ROOT, section


def run_with(*losses):
    return {"curve": [{"step": n, "seconds": 2.0 * n, "loss": loss} for n, loss in enumerate(losses, 1)]}


def test_the_time_to_a_loss_lies_between_two_scores():
    assert seconds_to(run_with(2.0, 1.7, 1.3, 1.7, 1.0), 1.6) == pytest.approx(4.5)
    assert seconds_to(run_with(1.5), 1.6) == 2.0


def test_a_run_that_fails_or_falls_short_has_no_time():
    assert seconds_to(run_with(2.0, None), 1.6) is None
    assert seconds_to({"error": "lost"}, 1.6) is None
    assert best_loss(run_with(2.0, None)) == 2.0


def test_only_the_peers_finite_modes_count_and_a_failure_meets_nothing(tmp_path):
    results = {
        "ours": {"ms": 10.0, "loss": 2.0},
        "peer": {"ms": 30.0, "loss": 2.0},
        "peer-mixed": {"ms": 5.0, "loss": None},
        "pytorch": {"ms": 4.0, "loss": 2.0},
    }
    lab = SimpleNamespace(
        report=Report("step"),
        options=SimpleNamespace(software=False),
        sizes=lambda *usual: ["base"],
        contenders=lambda *usual: [*results, "ours-mixed"],
        measure=lambda measure, name, size, timeout: results.get(name, {"error": "lost"}),
    )
    step.run(lab)
    lab.report.save(tmp_path)
    [saved] = json.loads((tmp_path / "results.json").read_bytes())
    assert [(target["value"], target["verdict"]) for target in saved["targets"]] == [
        (pytest.approx(1 / 3), "met"),
        (3.0, "met"),
        (2.5, "MISSED"),
        (None, "no figure"),
        (None, "no figure"),
    ]


def test_the_suites_that_are_found_are_those_that_the_manual_lists_and_each_takes_a_lab():
    listed = re.findall(r"(?m)^\| `(\w+)` \|", section(ROOT / "docs" / "internals" / "benchmarks.md", "Suites"))
    assert sorted(find_suites()) == sorted(listed) != []
    for module in find_suites().values():
        assert list(inspect.signature(module.run).parameters) == ["lab"] and module.__doc__.splitlines()[0].endswith(
            "."
        )
