"""Seconds to nanoGPT's validation loss of 1.47 on Tiny Shakespeare."""

from bench.curves import best_loss, plot, seconds_to
from bench.lab import Lab

GOAL, MOST_SECONDS = 1.47, 90


def run(lab: Lab) -> None:
    for size in lab.sizes("baby"):
        results = {
            name: lab.measure("learn", name, size, timeout=150, seconds=MOST_SECONDS)
            for name in lab.contenders("ours-default", "ours-matrices")
        }
        rows = [[name, seconds_to(result, GOAL), best_loss(result)] for name, result in results.items()]
        lab.report.table(f"Seconds to validation loss {GOAL}, {size}", ["", "training s", "best loss"], rows)
        for name, result in results.items():
            lab.report.target(f"{name}: best validation loss", best_loss(result), "<=", GOAL)
            lab.report.target(f"{name}: seconds", seconds_to(result, GOAL), "<=", 6 if name == "ours-matrices" else 11)
        plot(results, GOAL, f"Tiny Shakespeare, {size}", lab.options.out / f"baby-{size}.svg")
