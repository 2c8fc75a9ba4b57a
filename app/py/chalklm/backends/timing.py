"""Timing programs against one another."""

import math
import time

from chalklm.backends.base import Program

ROUNDS, WINDOW_SECONDS = 5, 0.01


async def run_seconds(programs: list[Program], latency: float) -> list[float]:
    """Each one's best time for a run. They take turns, so that a GPU that is still waking up favours none."""
    runs, best = 1, [math.inf] * len(programs)
    for _ in range(ROUNDS):
        for n, program in enumerate(programs):
            started = time.perf_counter()
            await program.run(times=runs)
            best[n] = min(best[n], max(time.perf_counter() - started, 1e-4) / runs)
        runs = min(math.ceil(max(WINDOW_SECONDS, min(6 * latency, 0.1)) / min(best)), 200)
    for program in programs:
        program.close()
    return best
