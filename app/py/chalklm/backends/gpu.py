"""What the two GPU back ends do alike."""

import time
from abc import abstractmethod
from collections.abc import Awaitable, Callable

from chalklm.backends.base import Program

LONGEST_LATENCY = 0.15  # seconds; a read that took longer was held up by something else


class RecordedProgram(Program):
    """One that is recorded on the device once, and replayed there."""

    @abstractmethod
    async def record(self) -> None: ...

    async def ready(self) -> Program:
        """If it cannot be recorded, it gives back what it had taken."""
        try:
            await self.record()
        except BaseException:
            self.close()
            raise
        return self


async def latency_of(read: Callable[[], Awaitable[object]]) -> float:
    """The first read wakes the device, and the second is timed."""
    await read()
    started = time.perf_counter()
    await read()
    return min(time.perf_counter() - started, LONGEST_LATENCY)
