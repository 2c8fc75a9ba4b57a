"""The worker's three kinds of memory, early and late in a run."""

import gc
import tracemalloc

import js

from bench.report import Result
from bench.worker.job import Job
from bench.worker.measures import train


def megabytes_held() -> dict[str, float]:
    """After collecting garbage on both sides. V8's statistics need its --expose-statistics flag."""
    gc.collect()
    spaces = js.getV8Statistics(True).to_py()
    held = {
        "Python": tracemalloc.get_traced_memory()[0],
        "GPU": js.bufferCount.live,
        "JavaScript": sum(size for name, size in spaces.items() if name.endswith("_live_bytes")),
    }
    return {kind: size / 1e6 for kind, size in held.items()}


async def early_and_late(job: Job, size: str, early: int, late: int) -> Result:
    run = await job.run(size, steps=late)
    await train(run, 1)
    await run.score(1)  # so that every plan exists before the first reading
    tracemalloc.start()
    readings = {}
    for name, step in (("early", early), ("late", late)):
        await train(run, step)
        readings[name] = megabytes_held()
    return readings
