"""Time against batch and steps, and memory against context."""

from typing import Any

from bench.lab import Lab
from bench.report import Result, difference, ratio
from bench.sizes import SIZES

AS_ONE_PIECE = {"recompute": False, "accumulate": 1}


async def short_and_long(job: Any, size: str, steps: int) -> Result:
    """In the worker: the seconds that a warm run takes for some steps, and for ten times as many."""
    from bench.worker.measures import classic_run, train

    run = await classic_run(job, size)
    await train(run, steps)
    return {"short_s": await train(run, 2 * steps), "long_s": await train(run, 12 * steps)}


def scale(lab: Lab, size: str, name: str) -> None:
    def ours(label: str, function: str, **arguments: Any) -> Result:
        return lab.ours(f"{size} {name} {label}", function, name, timeout=60, size=size, **arguments)

    def measure(kind: str, field: str, value: int, **arguments: Any) -> Result:
        arguments |= {field: value, "seconds": lab.options.seconds}
        return ours(f"{field} {value}", f"bench.worker.measures:{kind}", **arguments)

    shape, steps = SIZES[size], lab.steps(2000) // 10
    ms = {batch: measure("step", "batch", batch).get("ms") for batch in (shape.batch, 10 * shape.batch)}
    runs = ours("steps", f"{__name__}:short_and_long", steps=steps)
    contexts = [shape.context * factor for factor in (2, 4, 8)]
    peaks = [measure("memory", "context", context, steps=2, **AS_ONE_PIECE).get("peak_mb") for context in contexts]
    rows = [
        *([f"ms a step, batch {batch}", figure] for batch, figure in ms.items()),
        [f"seconds for {steps} steps", runs.get("short_s")],
        [f"seconds for {10 * steps} steps", runs.get("long_s")],
        *([f"peak MB, context {context}", peak] for context, peak in zip(contexts, peaks, strict=True)),
    ]
    lab.report.table(f"Scaling, {size}", ["", name], rows)
    lab.report.target("time for ten times the batch", ratio(ms[10 * shape.batch], ms[shape.batch]), "<=", 11)
    lab.report.target("time for ten times the steps", ratio(runs.get("long_s"), runs.get("short_s")), "<=", 11)
    growth = ratio(difference(peaks[2], peaks[1]), difference(peaks[1], peaks[0]))
    lab.report.target("memory that a doubling of context adds / the one before (2 is linear)", growth, "<=", 2.2)


def run(lab: Lab) -> None:
    for size in lab.sizes("small"):
        for name in lab.contenders("ours"):
            scale(lab, size, name)
