"""Chooses kernel variants for a device, by timing a small piece of a transformer in each."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import replace

import numpy as np

from chalklm.backends.base import BackendError, DeviceLostError, Program
from chalklm.backends.webgpu.choices import FAMILIES, Choices
from chalklm.backends.webgpu.device import Adapter
from chalklm.graph import Array, Graph, Node, Variable, marked

Compile = Callable[[Graph, Choices, bool], Awaitable[Program]]  # the last argument is `half`

_TIME, _HEADS, _WIDTH, _HIDDEN = 128, 4, 256, 1024
_FLOPS = _TIME * _WIDTH * (4 * _HIDDEN + 9 * _TIME)  # for each text in the probe's batch
ROUNDS, WINDOW_SECONDS = 5, 0.01
LARGE_FLOPS = 3e12  # from here up, a GPU is taken to have registers enough for the largest tiles
WORTHWHILE = 0.97  # mixed precision must take less than this share of the time
CLEAR_WIN = 0.93  # and an unusual family this share of the usual one's, since the probe is small and its timing noisy


async def usual_choices(adapter: Adapter, compile_with: Compile) -> Choices:
    """What suits most GPUs. One that offers f16 is seldom slower in it."""
    half = adapter.f16 and not adapter.software
    subgroups = await _subgroups_work(adapter, compile_with)
    return replace(Choices.untuned(adapter), subgroups=subgroups, half_products=half, half_is_faster=half)


def suited_to(choices: Choices, flops: float) -> Choices:
    return replace(choices, family="large" if flops >= LARGE_FLOPS else "medium", width=_width(flops), flops=flops)


def _width(flops: float) -> int:
    """WebGPU does not say how many cores there are. Small GPUs need more threads for their speed than large ones."""
    return int(2 ** min(max(round(math.log2(flops) / 2 - 7.2), 10), 16))


async def choose(adapter: Adapter, compile_with: Compile, latency: float) -> Choices:
    start = replace(Choices.untuned(adapter), subgroups=await _subgroups_work(adapter, compile_with))
    if adapter.software:  # a CPU has one variant that suits it, and compiles too slowly to try the rest
        return start
    start = replace(start, width=2**10)  # so that each family shows its largest tile

    async def race(batch: int, candidates: list[tuple[Choices, bool]]) -> list[float]:
        probe = _probe(batch)
        return await _seconds_each(await asyncio.gather(*(compile_with(probe, *each) for each in candidates)), latency)

    families = [(replace(start, family=name), False) for name, family in FAMILIES.items() if family.cooperative]
    batch, times = 16, await race(16, families)
    if min(times) < 0.001:  # too little work to tell a large GPU's variants apart
        batch, times = 128, await race(128, families)
    usual = suited_to(start, batch * _FLOPS / min(times)).family
    weighed = [
        seconds * (CLEAR_WIN if x.family == usual else 1) for (x, _), seconds in zip(families, times, strict=True)
    ]
    best, _ = families[weighed.index(min(weighed))]
    precisions = [(best, False), (best, True), *[(replace(best, half_products=True), True)] * adapter.f16]
    precisions += [(choices, True) for choices in await working_matrices(adapter, best, compile_with)]
    full, *halves = await race(batch, precisions)
    best, _ = precisions[1 + halves.index(min(halves))]
    flops = batch * _FLOPS / min(full, *times)
    faster = min(halves) < WORTHWHILE * full
    return replace(best, width=_width(flops), flops=flops, half_is_faster=faster, unrolled=True)


async def _seconds_each(programs: list[Program], latency: float) -> list[float]:
    """Each one's best time for a run. They take turns, so that a GPU that is still waking up favours none."""
    runs, best = 1, [math.inf] * len(programs)
    for _ in range(ROUNDS):
        for n, program in enumerate(programs):
            started = time.perf_counter()
            await program.run(times=runs)
            best[n] = min(best[n], max(time.perf_counter() - started, 1e-4) / runs)
        runs = min(math.ceil(max(WINDOW_SECONDS, min(20 * latency, 0.1)) / min(best)), 200)
    for program in programs:
        program.close()
    return best


def _probe(batch: int, checked: bool = False) -> Graph:
    """An MLP, then attention and its gradient. If `checked`, it gives their results."""
    shape, rows = (batch, _TIME, _HEADS, _WIDTH // _HEADS), batch * _TIME
    x, up, down = Variable((rows, _WIDTH)), Variable((_WIDTH, _HIDDEN)), Variable((_WIDTH, _HIDDEN))
    noise = np.sin(np.arange(1009) ** 2).astype(np.float32) / 10  # zeros can run faster than real numbers
    for variable in (x, up, down):
        variable.write(np.resize(noise, variable.shape))
    with marked(relaxed=True):
        hidden = Node("matmul", [x, up], (rows, _HIDDEN), flip_a=False, flip_b=False)
        q = Node("reshape", [Node("matmul", [hidden, down], x.shape, flip_a=False, flip_b=True)], shape)
        y = Node("attention", [q, q, q], shape, rate=0.0, draw=0)
        back = Node("attention_gradient", [y, y, q, q, q], (3, *shape), rate=0.0, draw=0)
        gradients = {name: Node("slice", [back], (1, *shape), axis=0, start=n, step=1) for n, name in enumerate("qkv")}
    if checked:
        return Graph({"y": Node("reshape", [y], (1, *shape)), **gradients})
    return Graph({}, {Variable((1, *shape)): gradients["k"]})


async def _subgroups_work(adapter: Adapter, compile_with: Compile) -> bool:
    """Our shuffles take a subgroup to be neighbouring threads. That is usual, but WebGPU does not promise it."""
    if adapter.subgroup == 1:
        return False
    numbers = np.arange(64 * 64, dtype=np.float32).reshape(64, 64)
    sums = Node("sum", [Node("input", (), numbers.shape, name="x")], (64, 1), first=1, last=1)
    program = await compile_with(Graph({"sums": sums}), Choices.untuned(adapter), False)
    found = (await program.once(x=numbers))["sums"]
    program.close()
    return bool((found[:, 0] == numbers.sum(1)).all())


async def working_matrices(adapter: Adapter, choices: Choices, compile_with: Compile) -> list[Choices]:
    """The uses of subgroup matrices that give the plain kernels' results.

    The feature is experimental and its syntax has changed before, so a shader that is refused means it is not offered.
    """
    if not adapter.matrix_threads:
        return []
    probe = _probe(1, checked=True)

    async def results(way: Choices, half: bool) -> Array:
        with closing(await compile_with(probe, way, half)) as program:
            return np.stack(list((await program.once()).values()))

    wanted, working = await results(choices, False), []
    tolerance = 0.02 * np.abs(wanted).reshape(len(wanted), -1).max(1)
    for uses in ("matmul", "everywhere"):
        way = replace(choices, half_products=True, matrices=uses)
        try:
            errors = np.abs(await results(way, True) - wanted).reshape(len(wanted), -1).max(1)
        except DeviceLostError:
            raise
        except BackendError:
            continue
        working += [way] * bool((errors <= tolerance).all())
    return working
