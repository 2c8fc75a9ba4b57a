"""Long work written as a generator, so that whoever runs it can show progress and cancel between steps."""

import asyncio
from collections.abc import Awaitable, Generator
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Step(NamedTuple):
    stage: str  # "reading", "counting", "merging", "encoding", or "opening" before a call that tells no progress
    done: float  # of this stage, from 0 to 1


# A job may also yield a future, which must be done before the job goes on. That happens only in the browser.
Job = Generator[Step | asyncio.Future[Any], None, T]


def finish(job: Job[T]) -> T:
    """Runs a job to its end without pausing."""
    while True:
        try:
            next(job)
        except StopIteration as end:
            result: T = end.value
            return result


def wait_for(awaitable: Awaitable[T]) -> Job[T]:
    future = asyncio.ensure_future(awaitable)
    yield future
    return future.result()


def part_of(job: Job[T], index: int, count: int) -> Job[T]:
    """One of `count` like jobs, whose steps say how far all of them have come."""
    while True:
        try:
            step = next(job)
        except StopIteration as end:
            result: T = end.value
            return result
        yield Step(step.stage, (index + step.done) / count) if isinstance(step, Step) else step
