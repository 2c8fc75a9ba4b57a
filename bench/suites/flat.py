"""Python, GPU and JavaScript memory at step 100 and at step 2,000."""

from bench.lab import Lab
from bench.report import difference

FLAT_MB = 0.5  # the record of losses has to grow, by some bytes a step


def run(lab: Lab) -> None:
    late = lab.steps(2000)
    for size in lab.sizes("small"):
        for name in lab.contenders("ours-default"):
            result = lab.ours(
                f"{size} {name}",
                "bench.worker.leaks:early_and_late",
                name,
                timeout=90,
                flags=["--js-flags=--expose-statistics"],
                size=size,
                early=late // 20,
                late=late,
            )
            kinds = ("Python", "GPU", "JavaScript")
            held = {kind: [result.get(when, {}).get(kind) for when in ("early", "late")] for kind in kinds}
            header = ["", f"step {late // 20}", f"step {late}"]
            lab.report.table(f"MB held, {size}, {name}", header, [[kind, *pair] for kind, pair in held.items()])
            for kind, (before, after) in held.items():
                lab.report.target(f"{kind}: growth in MB", difference(after, before), "<=", FLAT_MB)
