"""Seconds to validation loss 1.60 on Tiny Shakespeare, each library with its own defaults."""

from bench.curves import best_loss, plot, seconds_to
from bench.lab import Lab
from bench.report import Result, ratio

GOAL = 1.60
MOST_SECONDS = 90  # of training, for a contender that does not get there


def with_goal(result: Result) -> Result:
    """Start-up runs from the opening of the page to the first loss, so for us it includes starting Python."""
    start = result["start_s"] + result.get("python_s", 0) if "start_s" in result else None
    seconds = seconds_to(result, GOAL)
    return {
        "seconds": seconds,
        "best": best_loss(result),
        "start_s": start,
        "whole_s": seconds and start and seconds + start,
    }


def run(lab: Lab) -> None:
    seconds = lab.options.seconds if lab.options.software else MOST_SECONDS
    for size in lab.sizes("small"):
        results = {
            name: lab.measure(
                "learn", name, size, timeout=2 * MOST_SECONDS, goal=GOAL, seconds=seconds, first_visit=True
            )
            for name in lab.contenders("ours-default", "peer")
        }
        found = {name: with_goal(result) for name, result in results.items()}
        rows = [[name, row["seconds"], row["start_s"], row["best"]] for name, row in found.items()]
        header = ["", "training s", "start-up s", "best loss"]
        lab.report.table(f"Seconds to validation loss {GOAL:.2f}, {size}, scoring left out", header, rows)
        for name in (name for name in found if name.startswith("ours")):
            lab.report.target(f"{name}: best validation loss", found[name]["best"], "<=", GOAL)
            lab.report.target(f"{name}: seconds", found[name]["seconds"], "<=", 1.0)
            if "peer" in found:
                lead = ratio(found["peer"]["seconds"], found[name]["seconds"])
                lab.report.target(f"the peer's seconds / {name}", lead, ">=", 5)
                lead = ratio(found["peer"]["whole_s"], found[name]["whole_s"])
                lab.report.target(f"the peer's seconds / {name}, from opening the page", lead, ">=", 12)
        plot(results, GOAL, f"Tiny Shakespeare, {size}", lab.options.out / f"learn-{size}.svg")
