"""Where a training step's time goes."""

import statistics
import time
from dataclasses import dataclass, replace

import numpy as np

from chalklm.backends import Backend, BackendError
from chalklm.backends.base import DeviceLostError
from chalklm.data import Corpus, Split, Text
from chalklm.graph import Array
from chalklm.models import GPTConfig, LanguageModel, make_model
from chalklm.tokenisers import CharTokeniser
from chalklm.training import TrainSettings
from chalklm.training.run import Run
from chalklm.training.step import Step

SECONDS, MOST_ROUNDS = 1.0, 200  # browsers round their timestamps, so many steps are averaged


@dataclass(frozen=True)
class Row:
    """Totals over one step."""

    name: str
    calls: int
    seconds: float
    flops: float
    bytes: float  # read and written


@dataclass(frozen=True)
class Profile:
    device: str
    mixed: bool
    step: Row  # timed by the clock, with nothing between the kernels
    kernels: list[Row]  # slowest first
    problem: str  # why there are none


def run_on(tokens: Array, model: LanguageModel, settings: TrainSettings, backend: Backend) -> Run:
    """For measuring: the tokens stand for no text, and none is held out."""
    run = Run(model, CharTokeniser("a"), backend=backend)
    return run.begin(Text("tokens", []), Corpus(Split(tokens), Split(tokens[:0])), settings)


async def profile_step(backend: Backend, config: GPTConfig, settings: TrainSettings) -> Profile:
    """On a new model and random tokens, so that no run is disturbed."""
    tokens = np.random.RandomState(0).randint(config.vocab_size, size=8 * config.context + 8).astype(np.uint32)
    run = run_on(tokens, make_model(config), replace(settings, steps=10**7, keep_best=False), backend).initialise()
    try:
        seconds, step = await _step_seconds(run), run.driver.stepper.latest
        assert step is not None and step.fit is not None
        layout = step.fit.layout
        try:
            kernels, problem = await _kernels(step, layout.micro_batches), ""
        except DeviceLostError:
            raise
        except BackendError as error:
            kernels, problem = [], str(error)
    finally:
        run.close()
    calls, flops, traffic = (sum(getattr(row, total) for row in kernels) for total in ("calls", "flops", "bytes"))
    whole = Row("whole step", calls, seconds, flops, traffic)
    return Profile(backend.description, layout.half, whole, kernels, problem)


async def _step_seconds(run: Run) -> float:
    """The first round warms the device up, and shows how many steps fill a window."""
    steps, times = 1, []
    for _ in range(4):
        started = time.perf_counter()
        async for _ in run.driver.train(run.step + steps, lambda: False):
            pass
        times.append(max(time.perf_counter() - started, 1e-4) / steps)
        if times[-1] > SECONDS and len(times) > 1:
            break
        steps = int(np.clip(SECONDS / 3 / times[-1], 1, 1000))
    return statistics.median(times[1:])


async def _kernels(step: Step, count: int) -> list[Row]:
    whole = {str(n): values[None] for n, values in enumerate(step.traced.arrays)} | {"key": np.zeros((1, 2))}
    feeds, programs = {name: values[:1] for name, values in step.feeds_of(whole, 0, count)[0].items()}, step.programs
    totals: dict[str, np.ndarray] = {}
    rounds, deadline = 0, time.perf_counter() + SECONDS
    while rounds == 0 or (rounds < MOST_ROUNDS and time.perf_counter() < deadline):
        rounds += 1
        for program, calls in zip(programs, [count, 1] if count > 1 else [1], strict=True):
            for kernel in await program.profile(feeds):
                figures = calls * np.array([1, kernel["seconds"], kernel["flops"], kernel["bytes"]], float)
                totals[kernel["name"]] = totals.get(kernel["name"], 0) + figures
    rows = [Row(name, round(sums[0] / rounds), *(sums[1:] / rounds).tolist()) for name, sums in totals.items()]
    return sorted(rows, key=lambda row: -row.seconds)
