"""Our side of the measures that the peer has too (bench/web/peer.ts), through the page's trainer and generator."""

import time
from typing import Any

import js

from bench.report import Result
from bench.sizes import SIZES
from bench.worker.job import Job
from chalklm.generation import Generator, Sampling
from chalklm.training import Trainer


async def train(trainer: Trainer, until: int) -> float:
    """The seconds that it takes to get to a step and see the device finish it."""
    began = time.perf_counter()
    async for _ in trainer.run(until):
        pass
    return time.perf_counter() - began


async def classic_trainer(job: Job, size: str, **changes: Any) -> Trainer:
    """The step that all libraries can take: v2 and AdamW, with no dropout or validation."""
    usual = {"vocab_size": SIZES[size].vocab_size, "dropout": 0.0, "rate": 3e-4, "steps": 10**7, "validate_every": 0}
    return await job.trainer(size, "v2", "shakespeare", **usual | changes)


async def step(job: Job, size: str, seconds: float, **changes: Any) -> Result:
    return await time_steps(job, await classic_trainer(job, size, **changes), seconds)


async def time_steps(job: Job, trainer: Trainer, seconds: float) -> Result:
    """Milliseconds a step over a window of `seconds`, after a warm-up of a third of that."""
    await train(trainer, 1)
    start = time.perf_counter() - job.began
    for window in (seconds / 3, seconds):
        first, began = trainer.step, time.perf_counter()
        async for _ in trainer.run():
            if time.perf_counter() - began >= window:
                trainer.stop()
    milliseconds = 1000 * (time.perf_counter() - began) / (trainer.step - first)
    return {
        "ms": milliseconds,
        "loss": trainer.history.losses[-1],
        "start_s": start,
        "kernels": trainer.backend.choices(),
    }


async def learn(job: Job, size: str, seconds: float, scores: int = 25, goal: float = 0, **changes: Any) -> Result:
    """A whole run, or `seconds` of it, paused at even intervals to be scored. The clock starts after the first step.

    It goes on past any `goal`, since its schedule is made for its whole length.
    """
    trainer = await job.trainer(size, validate_every=0, **changes)
    await train(trainer, 1)
    start, steps = time.perf_counter() - job.began, trainer.settings.steps
    curve, spent = [], 0.0
    for until in sorted({max(steps * n // scores, 1) for n in range(1, scores + 1)}):
        spent += await train(trainer, until)
        curve.append({"step": until, "seconds": spent, "loss": await trainer.validate()})
        if spent >= seconds:
            break
    return {"curve": curve, "start_s": start, "steps": trainer.step, "mixed": trainer.estimate().layout.half}


async def generate(job: Job, size: str, seconds: float) -> Result:
    """Whole texts that stay inside the context, after one to warm up."""
    trainer = await classic_trainer(job, size)
    generator = Generator(trainer.model, trainer.backend)
    sampling = Sampling(max_tokens=SIZES[size].context - 1, temperature=1.0)

    async def one_text() -> int:
        return sum([len(ids) async for ids in generator.generate([1], sampling)])

    await one_text()
    tokens, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        tokens += await one_text()
    return {"tokens_a_second": tokens / (time.perf_counter() - began)}


async def memory(job: Job, size: str, seconds: float, steps: int, **changes: Any) -> Result:
    """The estimate is taken first, as the page takes it. bench/web/buffers.ts does the counting."""
    trainer = await classic_trainer(job, size, **changes)
    estimate = trainer.estimate().memory
    js.bufferCount.peak = js.bufferCount.live  # the tuner's trials are over, and are no part of training
    await train(trainer, steps)
    return {"peak_mb": js.bufferCount.peak / 1e6, "estimate_mb": estimate / 1e6, "loss": trainer.history.losses[-1]}
