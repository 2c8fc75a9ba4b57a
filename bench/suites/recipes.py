"""The default recipe against the classic one (v2, AdamW), on three texts, as the median of three seeds."""

import itertools
import statistics

from bench.curves import best_loss, seconds_to
from bench.lab import Lab
from bench.report import Result, ratio

TEXTS, SEEDS = ("shakespeare", "names", "starter-moby-dick"), (1, 2, 3)


def compare(lab: Lab, size: str, text: str, contender: str, seed: int) -> list[float | None]:
    """Each recipe's best loss, then each one's seconds to the classic recipe's best."""

    def learn(recipe: str) -> Result:
        label, function = f"{size} {text} {contender} {recipe} seed {seed}", "bench.worker.measures:learn"
        settings: Result = {"size": size, "seconds": 60, "recipe": recipe, "text": text, "seed": seed}
        return lab.ours(label, function, contender, timeout=90, texts=[text], **settings)

    runs = learn("v2"), learn("default")
    goal = best_loss(runs[0])
    return [*map(best_loss, runs), *(None if goal is None else seconds_to(run, goal) for run in runs)]


def medians(rows: list[list[float | None]]) -> list[float | None]:
    """None where any seed has no figure."""
    return [None if None in column else statistics.median(column) for column in zip(*rows, strict=True)]


def run(lab: Lab) -> None:
    cases = itertools.product(lab.sizes("tiny", "small"), TEXTS, lab.contenders("ours-default"))
    found = {" ".join(case): medians([compare(lab, *case, seed) for seed in SEEDS]) for case in cases}
    header = ["", "classic loss", "default loss", "classic s", "default s"]
    title = "Best validation loss, and seconds to the classic recipe's best"
    lab.report.table(title, header, [[name, *row] for name, row in found.items()])
    for name, (*_, classic, default) in found.items():
        lab.report.target(f"{name}: default seconds / classic", ratio(default, classic), "<=", 1)
