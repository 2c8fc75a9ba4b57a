"""The real page with no GPU at all: a minute of its suggested settings on the starter names, against a bigram table."""

import re

from bench.chromium import NO_GPU_FLAGS
from bench.lab import Lab

SECONDS = 60
NAME = re.compile(r"(?=.*[AEIOUYaeiouy])[A-Z][a-z]{1,11}")
FIGURES = {"preset": "preset", "step": "steps", "seconds": "s", "validation": "validation loss"}


def run(lab: Lab) -> None:
    table = lab.ours("bigram", "bench.worker.bigram:score", "ours-numpy", timeout=60, texts=["starter-names"])
    job = {"address": "/?dataset=names&lang=en", "limit": SECONDS, "bar": table.get("loss")}
    page = lab.case("page", lambda: lab.page("no_gpu", "numpy", job, 2 * SECONDS, flags=NO_GPU_FLAGS))
    lab.report.table("From pressing Train, with no GPU", list(FIGURES.values()), [list(map(page.get, FIGURES))])
    names = str(page.get("sample", "")).split("\n")[:-1]  # the last may be cut short
    print(" ".join(names))
    lab.report.target("seconds to a loss below the bigram table's", page.get("below_bar_s"), "<=", SECONDS)
    lab.report.target("validation loss", page.get("validation"), "<", table.get("loss", 0))
    share = sum(bool(NAME.fullmatch(name)) for name in names) / len(names) if names else None
    lab.report.target("share of samples with a capital, a vowel and 2 to 12 letters", share, ">=", 0.8)
