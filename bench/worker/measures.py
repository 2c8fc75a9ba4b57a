"""Our side of the measures that the peer has too (bench/web/peer.ts), through the page's loop and generator."""

import time
from typing import Any

import js

from bench.report import Result
from bench.sizes import SIZES
from bench.worker.job import Job
from chalklm.generation import Generator, Sampling
from chalklm.training.run import Run


async def train(run: Run, until: int) -> float:
    """The seconds that it takes to get to a step and see the device finish it."""
    began = time.perf_counter()
    async for _ in run.train(until):
        pass
    return time.perf_counter() - began


async def classic_run(job: Job, size: str, **changes: Any) -> Run:
    """The step that all libraries can take: v2 and AdamW, with no dropout or validation."""
    usual = {
        "vocab_size": SIZES[size].vocab_size,
        "dropout": 0.0,
        "learning_rate": 3e-4,
        "steps": 10**7,
        "validate_every": 0,
    }
    return await job.run(size, "v2", "shakespeare", **usual | changes)


async def step(job: Job, size: str, seconds: float, **changes: Any) -> Result:
    return await time_steps(job, await classic_run(job, size, **changes), seconds)


async def time_steps(job: Job, run: Run, seconds: float) -> Result:
    """Milliseconds a step over a window of `seconds`, after a warm-up of a third of that.

    It leaves out the copies that a run keeps against a blow-up. They take 2% of a long run, but all at once.
    """
    await train(run, 1)
    start = time.perf_counter() - job.began
    for window in (seconds / 3, seconds):
        first, began = run.step, time.perf_counter()
        async for _ in run.driver.train(None, lambda end=began + window: time.perf_counter() >= end):  # type: ignore[misc]
            pass
    milliseconds = 1000 * (time.perf_counter() - began) / (run.step - first)
    return {
        "ms": milliseconds,
        "loss": run.history.losses[-1],
        "start_s": start,
        "backend": run.backend.description,
        "kernels": run.backend.choices(),
    }


async def learn(
    job: Job, size: str, seconds: float, scores: int = 25, goal: float = 0, first_visit: bool = False, **changes: Any
) -> Result:
    """A whole run, or `seconds` of it, paused at even intervals to be scored. The clock starts after the first step.

    It goes on past any `goal`, since its schedule is made for its whole length.
    """
    await job.backend(first_visit)
    run = await job.run(size, validate_every=0, **changes)
    await train(run, 1)
    start, steps = time.perf_counter() - job.began, run.settings.steps
    curve, spent = [], 0.0
    for until in sorted({max(steps * n // scores, 1) for n in range(1, scores + 1)}):
        spent += await train(run, until)
        curve.append({"step": until, "seconds": spent, "loss": (await run.score()).loss})
        if spent >= seconds:
            break
    result = {"curve": curve, "start_s": start, "steps": run.step, "mixed": run.layout and run.layout.half}
    run.close()
    return result


async def generate(job: Job, size: str, seconds: float) -> Result:
    """Whole texts that stay inside the context, after one to warm up."""
    run = await classic_run(job, size)
    generator = Generator(run.model, run.backend)
    sampling = Sampling(max_tokens=SIZES[size].context - 1, temperature=1.0)

    async def one_text() -> int:
        return sum([len(ids) async for ids in generator.generate([1], sampling)])

    await one_text()
    tokens, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        tokens += await one_text()
    return {"tokens_a_second": tokens / (time.perf_counter() - began)}


async def memory(job: Job, size: str, seconds: float, steps: int, **changes: Any) -> Result:
    """The estimate is taken first, as the page takes it. bench/web/buffers.ts does the counting.

    It leaves out the buffers that carry a copy of the run back, for a moment, against a blow-up.
    """
    run = await classic_run(job, size, **changes)
    fit = run.estimate()
    assert fit is not None
    js.bufferCount.peak = js.bufferCount.live  # the tuner's trials are over, and are no part of training
    async for _ in run.driver.train(steps, lambda: False):
        pass
    return {"peak_mb": js.bufferCount.peak / 1e6, "estimate_mb": fit.memory / 1e6, "loss": run.history.losses[-1]}
