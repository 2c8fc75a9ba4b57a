"""The default recipe against the classic one (v2, AdamW), on texts other than Tiny Shakespeare."""

import itertools

from bench.curves import best_loss, seconds_to
from bench.lab import Lab
from bench.report import Result, ratio

TEXTS = ("names", "starter-moby-dick")


def compare(lab: Lab, size: str, text: str, contender: str) -> list[float | None]:
    """Each recipe's best loss, then each one's seconds to the classic recipe's best."""

    def learn(recipe: str) -> Result:
        label, function = f"{size} {text} {contender} {recipe}", "bench.worker.measures:learn"
        return lab.ours(
            label, function, contender, timeout=90, texts=[text], size=size, seconds=60, recipe=recipe, text=text
        )

    runs = learn("v2"), learn("default")
    goal = best_loss(runs[0])
    return [*map(best_loss, runs), *(None if goal is None else seconds_to(run, goal) for run in runs)]


def run(lab: Lab) -> None:
    cases = itertools.product(lab.sizes("tiny", "small"), TEXTS, lab.contenders("ours-default"))
    found = {" ".join(case): compare(lab, *case) for case in cases}
    header = ["", "classic loss", "default loss", "classic s", "default s"]
    title = "Best validation loss, and seconds to the classic recipe's best"
    lab.report.table(title, header, [[name, *row] for name, row in found.items()])
    for name, (*_, classic, default) in found.items():
        lab.report.target(f"{name}: default seconds / classic", ratio(default, classic), "<=", 1)
