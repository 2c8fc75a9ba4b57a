"""The steps that the device has been given, until their losses have been read."""

import asyncio
import math
from collections import deque
from collections.abc import Awaitable
from dataclasses import dataclass

from chalklm.backends.base import Arrays
from chalklm.training.history import History, Score


@dataclass(frozen=True)
class Burst:
    end: int  # the step that it reaches
    measures: Awaitable[Arrays]
    validation: Awaitable[Score] | None


class Bursts:
    def __init__(self) -> None:
        self.waiting: deque[Burst] = deque()
        self.gradient_norm = 0.0  # the latest that was a number
        self.overflows = 0  # steps in a row that gave none

    async def collect(self, history: History, leave: int = 0) -> None:
        """Writes the results of all but the last `leave` into the history."""
        while len(self.waiting) > leave:
            burst = self.waiting.popleft()
            for loss, norm in (await burst.measures)["measures"].tolist():
                history.losses.append(loss)
                if math.isfinite(loss + norm):
                    self.gradient_norm, self.overflows = norm, 0
                else:
                    self.overflows += 1
            if burst.validation is not None:
                history.add_score(burst.end, await burst.validation)

    async def arrive(self) -> None:
        """Waits for every result and takes none, so that a task which is cancelled here loses nothing."""
        results = [each for burst in self.waiting for each in (burst.measures, burst.validation) if each is not None]
        if results:
            await asyncio.wait([asyncio.ensure_future(each) for each in results])
