"""The default recipe against the classic one (v2, AdamW), on texts other than Tiny Shakespeare."""

from bench.curves import best_loss, seconds_to
from bench.lab import Lab
from bench.report import Cell, ratio

TEXTS = ("names", "starter-moby-dick")


def run(lab: Lab) -> None:
    rows: list[list[Cell]] = []
    shares = {}
    for size in lab.sizes("tiny", "small"):
        for text in TEXTS:
            classic, default = (
                lab.ours(
                    f"{size} {text} {recipe}",
                    "bench.worker.measures:learn",
                    timeout=90,
                    texts=[text],
                    size=size,
                    seconds=60,
                    recipe=recipe,
                    text=text,
                )
                for recipe in ("v2", "default")
            )
            goal = best_loss(classic)
            slow, fast = (None if goal is None else seconds_to(result, goal) for result in (classic, default))
            rows.append([f"{size} {text}", goal, best_loss(default), slow, fast])
            shares[f"{size} {text}"] = ratio(fast, slow)
    header = ["", "classic loss", "default loss", "classic s", "default s"]
    lab.report.table("Best validation loss, and seconds to the classic recipe's best", header, rows)
    for name, share in shares.items():
        lab.report.target(f"{name}: default seconds / classic", share, "<=", 1)
