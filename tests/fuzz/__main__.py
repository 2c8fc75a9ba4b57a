"""Fuzzes the readers under a cap on memory and time: python -m tests.fuzz [READER...] [--seconds N]

Each kind of finding is printed once, and its input is saved in build/fuzz/. The caps need Linux.
"""

import argparse
import asyncio
import itertools
import random
import resource
import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from chalklm.errors import ChalkError
from tests.fuzz import readers
from tests.fuzz.page import Page
from tests.fuzz.readers import check_message

READERS = readers.READERS | {"page": Page}
MEMORY_BYTES = 2 << 30
CASE_SECONDS = 10  # of processor time
FINDINGS = Path("build/fuzz")


class TooSlow(BaseException):
    """No reader can take it for damage and swallow it."""


def too_slow(*_):
    raise TooSlow


async def outcome(reader, content):
    signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)
    try:
        await reader.read(content)
    except ChalkError as error:
        check_message(error)
        return "refused"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "opened"


async def fuzz(name, seed, seconds):
    counts, places, unlimited = Counter(), set(), resource.getrlimit(resource.RLIMIT_AS)
    async with READERS[name]() as reader:  # before the cap, which Node and Chromium would inherit
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, unlimited[1]))
        end = time.monotonic() + seconds
        for number in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
            content = reader.make(random.Random(f"{seed} {number}"))
            try:
                counts[await outcome(reader, content)] += 1
            except (Exception, TooSlow) as error:
                counts["failed"] += 1
                frames = traceback.extract_tb((error.__context__ or error).__traceback__)
                ours = [frame for frame in frames if "chalklm" in frame.filename] or frames
                place = f"{type(error).__name__} at {ours[-1].filename}:{ours[-1].lineno}"
                if place not in places:
                    places.add(place)
                    (path := FINDINGS / f"{name}-{seed}-{number}").write_bytes(content)
                    print(f"{path}: {place}: {str(error)!a:.300}", flush=True)
    resource.setrlimit(resource.RLIMIT_AS, unlimited)
    print(f"{name}: {counts.total():,} cases in {seconds:g} s: {dict(counts)}", flush=True)
    return counts["failed"]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("readers", nargs="*", metavar="READER", help=f"any of {', '.join(READERS)}; all by default")
parser.add_argument("--seconds", type=float, default=180, help="for each reader")
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()
FINDINGS.mkdir(parents=True, exist_ok=True)
warnings.simplefilter("error", RuntimeWarning)
signal.signal(signal.SIGPROF, too_slow)
sys.exit(any([asyncio.run(fuzz(name, options.seed, options.seconds)) for name in options.readers or READERS]))  # noqa: C419
