"""The default recipe against the classic one (v2, AdamW), on three texts, as the median of three seeds."""

import itertools
import statistics
from typing import Any

from bench.curves import best_loss, seconds_to
from bench.lab import Lab
from bench.report import Result, ratio

TEXTS, SEEDS = ("shakespeare", "names", "starter-moby-dick"), (1, 2, 3)


async def all_runs(job: Any, size: str, text: str) -> Result:
    """In the worker: for each seed, a run of the classic recipe and one of the default."""
    from bench.worker.measures import learn

    pairs = [[await learn(job, size, 60, recipe=x, text=text, seed=seed) for x in ("v2", "default")] for seed in SEEDS]
    return {"pairs": pairs}


def compare(runs: list[Result]) -> list[float | None]:
    """Each recipe's best loss, then each one's seconds to the classic recipe's best."""
    goal = best_loss(runs[0])
    return [*map(best_loss, runs), *(None if goal is None else seconds_to(run, goal) for run in runs)]


def medians(rows: list[list[float | None]]) -> list[float | None]:
    """None where any seed has no figure."""
    return [None if None in column else statistics.median(column) for column in zip(*rows, strict=True)]


def run(lab: Lab) -> None:
    found = {}
    for size, text, name in itertools.product(lab.sizes("tiny", "small"), TEXTS, lab.contenders("ours-default")):
        label = f"{size} {text} {name}"
        result = lab.ours(label, f"{__name__}:all_runs", name, timeout=400, texts=[text], size=size, text=text)
        found[label] = medians([compare(runs) for runs in result.get("pairs", [[{}, {}]])])
    header = ["", "classic loss", "default loss", "classic s", "default s"]
    title = "Best validation loss, and seconds to the classic recipe's best"
    lab.report.table(title, header, [[name, *row] for name, row in found.items()])
    for name, (*_, classic, default) in found.items():
        lab.report.target(f"{name}: default seconds / classic", ratio(default, classic), "<=", 1)
