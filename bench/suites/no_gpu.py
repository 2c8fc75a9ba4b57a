"""The real page with no GPU at all, on the starter names: how soon it learns, and what the page adds to a step."""

import re
from typing import Any

from bench.lab import Lab
from bench.report import Result, ratio

SECONDS, GOAL = 60, 1.86
NAME = re.compile(r"(?=.*[AEIOUYaeiouy])[A-Z][a-z]{1,11}")
FIGURES = {
    "backend": "back end",
    "preset": "preset",
    "first_loss_s": "s to a loss",
    "goal_s": f"s to {GOAL}",
    "step": "steps",
    "seconds": "s",
    "validation": "validation loss",
}


async def bare_step(job: Any, size: str, seconds: float) -> Result:
    """In the worker: the page's own recipe, with no validation, samples or drawing."""
    from bench.worker.measures import time_steps

    return await time_steps(job, await job.run(size, text="starter-names", steps=10**6, validate_every=0), seconds)


def visit(lab: Lab, label: str, settings: str, limit: float, **goals: float) -> Result:
    job = {"address": f"/?dataset=names&lang=en{settings}", "limit": limit, "goals": goals}
    return lab.case(label, lambda: lab.page("no_gpu", "cpu", job, 2 * SECONDS))


def learning(lab: Lab) -> None:
    table = lab.ours("suggested bigram", "bench.worker.bigram:score", "ours-numpy", timeout=60, texts=["starter-names"])
    page = visit(lab, "suggested", "", SECONDS, below_bigram_s=table.get("loss", 0), goal_s=GOAL)
    on_numpy = visit(lab, "suggested, NumPy beside it", "&backend=numpy&preset=mini&steps=2000", SECONDS, goal_s=GOAL)
    if not page:
        return
    rows = [list(map(each.get, FIGURES)) for each in (page, on_numpy)]
    lab.report.table("From pressing Train, with no GPU", list(FIGURES.values()), rows)
    names, target = str(page.get("sample", "")).split("\n")[:-1], lab.report.target  # the last may be cut short
    print(" ".join(names))
    target("seconds to a loss below the bigram table's", page.get("below_bigram_s"), "<=", SECONDS)
    target("validation loss", page.get("validation"), "<", table.get("loss", 0))
    share = sum(bool(NAME.fullmatch(name)) for name in names) / len(names) if names else None
    target("share of samples with a capital, a vowel and 2 to 12 letters", share, ">=", 0.8)
    lead = ratio(on_numpy.get("goal_s"), page.get("goal_s"))
    target(f"seconds to loss {GOAL}: on NumPy / as the page chooses", lead, ">=", 5)


def overhead(lab: Lab, size: str) -> None:
    arguments: Result = {"texts": ["starter-names"], "size": size, "seconds": lab.options.seconds}
    bare = lab.ours(f"{size} bare step", f"{__name__}:bare_step", "ours-wasm", timeout=60, **arguments)
    page = visit(lab, f"{size} step in the page", f"&backend=wasm&preset={size}&batch=16&steps=2000", SECONDS / 3)
    if bare and page:
        lab.report.target(f"{size}: a step in the page / bare", ratio(page.get("ms"), bare.get("ms")), "<=", 1.2)


def run(lab: Lab) -> None:
    learning(lab)
    for size in lab.sizes("mini", "tiny"):
        overhead(lab, size)
