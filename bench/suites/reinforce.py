"""Reinforcement learning over three seeds: exact answers on a task, and the example rewards on Helper."""

from base64 import b64encode

from bench.lab import Lab
from bench.paths import SITE
from bench.report import difference

SEEDS = range(3)
TASK = "sorting"
RATES = ("greedy_before", "greedy_after", "sampled_before", "sampled_after")
FIGURES = ("first_reward", "last_reward", "divergence", "repeated", "seconds")


def exact_answers(lab: Lab, contender: str) -> None:
    function, cases = "bench.worker.reinforce:on_task", {f"{TASK} seed {seed} {contender}": seed for seed in SEEDS}
    found = {
        label: result
        for label, seed in cases.items()
        if (result := lab.ours(label, function, contender, timeout=300, texts=(), task=TASK, seed=seed))
    }
    rows = [[label, *map(result.get, RATES)] for label, result in found.items()]
    lab.report.table("Share of held-out questions answered exactly", ["", *RATES], rows)
    for label, result in found.items():
        rise = difference(result.get("greedy_after"), result.get("greedy_before"))
        lab.report.target(f"{label}: rise in the greedy rate", rise, ">=", 0.05)


def example_rewards(lab: Lab, contender: str) -> None:
    helper, rows = b64encode(next(SITE.glob("assets/helper-*.zip")).read_bytes()).decode(), []
    for name in ("careless", "sound"):
        for seed in SEEDS:
            label, function = f"{name} seed {seed} {contender}", "bench.worker.reinforce:on_helper"
            careless = name == "careless"
            if result := lab.ours(
                label, function, contender, timeout=300, texts=(), helper=helper, careless=careless, seed=seed
            ):
                rows.append([label, *map(result.get, FIGURES)])
                rise = difference(result.get("last_reward"), result.get("first_reward"))
                lab.report.target(f"{label}: rise in the reward", rise, ">=", 1)
                repeated = f"{label}: share of words that are repeats", result.get("repeated")
                lab.report.target(*repeated, ">=" if careless else "<", 0.5 if careless else 0.1)
    lab.report.table("The example rewards on Helper", ["", *FIGURES], rows)


def run(lab: Lab) -> None:
    for contender in lab.contenders("ours-wasm"):
        exact_answers(lab, contender)
        example_rewards(lab, contender)
