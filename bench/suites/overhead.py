"""1,000 steps of the default recipe, with its validation, against 1,000 bare steps of AdamW."""

from typing import Any

from bench.lab import Lab
from bench.report import Result, ratio

MOST = {"tiny": 1.5, "small": 1.25}


async def whole_run(job: Any, size: str, steps: int, bare: bool) -> Result:
    """In the worker. The second of two runs is timed, so that compiling is left out."""
    from bench.worker.measures import train

    for _ in range(2):
        run = await job.run(size, steps=steps, **{"recipe": "v2", "validate_every": 0} if bare else {})
        await train(run, 1)
        seconds = await train(run, steps)
        run.close()
    return {"seconds": seconds, "loss": run.history.losses[-1]}


def run(lab: Lab) -> None:
    rows = []
    for size in lab.sizes(*MOST):
        arguments: Result = {"timeout": 90, "size": size, "steps": lab.steps(1000)}
        bare, default = (
            lab.ours(f"{size} {name}", f"{__name__}:whole_run", bare=name == "bare", **arguments).get("seconds")
            for name in ("bare", "default")
        )
        rows.append((size, bare, default, ratio(default, bare)))
    lab.report.table("Seconds", ["", "bare", "default", "ratio"], rows)
    for size, *_, times in rows:
        lab.report.target(f"{size}: default / bare", times, "<=", MOST.get(size, min(MOST.values())))
