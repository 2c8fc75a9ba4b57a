"""One file of course-style PyTorch under chalklm.torch and under real eager PyTorch: a step, and a sampled token."""

from dataclasses import asdict

from bench.lab import Lab
from bench.report import Result, ratio
from bench.sizes import SIZES

FIGURES = ["step_ms", "item_ms", "token_ms", "first_step_s", "first_token_ms", "plans"]
TARGETS = [("baby", "step_ms", 1.0), ("tiny", "item_ms", 1.0), ("tiny", "token_ms", 1.5), ("baby", "token_ms", 1.5)]


def measured(lab: Lab, size: str, name: str) -> Result:
    label, seconds = f"{size} {name}", lab.options.seconds
    if name != "pytorch":
        return lab.ours(label, "bench.worker.course:measure", name, timeout=120, size=size, seconds=seconds)
    job = {"size": asdict(SIZES[size]), "text": str(lab.text("shakespeare")), "seconds": seconds}
    job["device"] = "cpu" if lab.options.software else "cuda"
    return lab.case(label, lambda: lab.python("bench.pytorch.course", job, 120))


def run(lab: Lab) -> None:
    cases = [(size, name) for size in lab.sizes("tiny", "baby") for name in lab.contenders("ours", "pytorch")]
    results = {case: measured(lab, *case) for case in cases}
    rows = [[" ".join(case), *map(result.get, FIGURES)] for case, result in results.items()]
    lab.report.table("A step; one that calls item(); a token; and the first of each", ["", *FIGURES], rows)
    for size, figure, most in TARGETS:
        if results.keys() >= {(size, "ours"), (size, "pytorch")}:
            ours, theirs = (results[size, name].get(figure) for name in ("ours", "pytorch"))
            lab.report.target(f"{size} {figure} / PyTorch", ratio(ours, theirs), "<=", most)
