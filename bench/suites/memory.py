"""Peak GPU memory in training, counted from createBuffer to destroy, and our estimate of it."""

from bench.lab import Lab
from bench.report import difference, ratio

STEPS = 20


def run(lab: Lab) -> None:
    contenders = lab.contenders("ours", "ours-mixed", "peer", "peer-mixed")
    results = {
        (size, name): lab.measure("memory", name, size, timeout=60, steps=STEPS)
        for size in lab.sizes("base", "baby")
        for name in contenders
    }
    rows = [[" ".join(case), result.get("peak_mb"), result.get("estimate_mb")] for case, result in results.items()]
    lab.report.table("GPU memory in training, MB", ["", "peak", "estimate"], rows)
    for (size, name), result in results.items():
        if name.startswith("ours"):
            peak, rival = result.get("peak_mb"), name.replace("ours", "peer")
            error = ratio(difference(result.get("estimate_mb"), peak), peak)
            lab.report.target(f"{size} {name}: the estimate's error", error and abs(error), "<=", 0.05)
            if (size, rival) in results:
                lab.report.target(
                    f"{size}: {name} / {rival}", ratio(peak, results[size, rival].get("peak_mb")), "<=", 0.5
                )
