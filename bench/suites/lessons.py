"""Follows each link in docs/lessons, and checks that what the lesson says will happen does."""

from bench.lab import Lab
from bench.lessons import addresses, settings
from bench.report import Result, difference, ratio

FIGURES = ("seconds", "first", "training", "validation", "best", "best_step", "shaped", "new", "right")


def judge(lab: Lab, runs: Result) -> None:
    def of(label: str, figure: str) -> float | None:
        found: float | None = runs.get(label, {}).get(figure)
        return found

    def gap(first: tuple[str, str], second: tuple[str, str]) -> float | None:
        return difference(of(*first), of(*second))

    target = lab.report.target
    target("learning: the first loss", of("names", "first"), ">=", 4)
    target("learning: the validation loss at the end", of("names", "validation"), "<", 1.95)
    target("learning: the share of its names that look like names", of("names", "shaped"), ">=", 0.9)
    target("learning: the share that are not in the list", of("names", "new"), ">=", 0.5)
    apart = gap(("pairs", "validation"), ("pairs", "pairs"))
    target("learning: no layers, against counting pairs of letters", None if apart is None else abs(apart), "<", 0.03)
    target("learning: what a layer gains", gap(("pairs", "validation"), ("names", "validation")), ">=", 0.15)

    target("overfitting: the rise from the best loss", gap(("overfit", "validation"), ("overfit", "best")), ">=", 0.2)
    share = ratio(of("overfit", "best_step"), of("overfit", "steps"))
    target("overfitting: the share of the run before the best", share, "<", 0.5)
    target(
        "overfitting: dropout's training loss, over it",
        gap(("dropout", "training"), ("overfit", "training")),
        ">=",
        0.1,
    )
    gain = gap(("overfit", "validation"), ("dropout", "validation"))
    target("overfitting: dropout's validation loss, under it", gain, ">=", 0.2)
    target("overfitting: dropout's share of new names, over it", gap(("dropout", "new"), ("overfit", "new")), ">=", 0.1)

    target("attention: words reversed with it", of("attention", "right"), ">=", 0.9)
    target("attention: words reversed without it", of("no-attention", "right"), "<=", 0.02)
    weights = ratio(of("no-attention", "parameters"), of("attention", "parameters"))
    target("attention: parameters without it / with it", weights, ">=", 1)


def run(lab: Lab) -> None:
    runs = {label: settings(address) for label, address in addresses().items()}
    for name in lab.contenders("ours-default"):
        found = lab.ours(name, "bench.worker.lessons:follow_all", name, timeout=120, texts=["starter-names"], runs=runs)
        rows = [[label, *(found.get(label, {}).get(figure) for figure in FIGURES)] for label in runs]
        lab.report.table(f"The lessons' runs, {name}", ["", *FIGURES], rows)
        judge(lab, found)
