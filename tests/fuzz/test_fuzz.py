"""A short, seeded pass. `python -m tests.fuzz` is the long one."""

import asyncio
import random

import pytest

from tests.fuzz.readers import READERS, refusable

CASES = 40


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", READERS)
def test_damaged_input_is_used_or_clearly_refused(name):
    async def count_used():
        used = 0
        async with READERS[name]() as reader:
            for number in range(CASES):
                with refusable():
                    await reader.read(reader.make(random.Random(f"0 {number}")))
                    used += 1
        return used

    assert 0 < asyncio.run(count_used()) < CASES
