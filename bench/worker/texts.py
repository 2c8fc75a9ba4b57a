"""Reads and tokenises text through the commands that the page calls."""

import time
from itertools import pairwise
from pathlib import Path
from string import ascii_lowercase

import pyodide_js

from bench.report import Result
from bench.worker.job import Job
from chalklm.commands import data
from chalklm.commands.session import Session


async def bpe(job: Job, size: int) -> Result:
    session = Session(job.host)
    await data.load(session, [data.File("shakespeare.txt", Path("shakespeare.txt").read_bytes())])
    began = time.perf_counter()
    await data.tokeniser_for(session, "bpe", size)
    trained = time.perf_counter()
    encoded = await data.encoded_for(session, "bpe", size)
    return {"train_s": trained - began, "total_s": time.perf_counter() - began, "tokens": len(encoded.tokens)}


async def reading(job: Job, kind: str, megabytes: int) -> Result:
    files = [data.File("long.txt", _long_text(megabytes * 10**6))]
    session, pauses = Session(job.host), [time.perf_counter()]
    session.listeners.append(lambda _: pauses.append(time.perf_counter()))
    await data.load(session, files)
    del files  # as the worker does, once a command has ended
    encoded = await data.encoded_for(session, kind, 2000)
    return {
        "seconds": time.perf_counter() - pauses[0],
        "heap_mb": pyodide_js._module.HEAP8.length / 1e6,  # all of WebAssembly's memory, which never shrinks
        "longest_wait_s": max(later - earlier for earlier, later in pairwise(pauses)),
        "tokens": len(encoded.tokens),
    }


def _long_text(size: int) -> bytes:
    """Copies of Tiny Shakespeare, each with its alphabet turned, so that new words keep coming.

    The emoji makes Python hold the whole text at four bytes a character, which is its worst.
    """
    text, letters = Path("shakespeare.txt").read_bytes(), ascii_lowercase.encode()
    turns = (letters[n % 26 :] + letters[: n % 26] for n in range(size // len(text) + 1))
    copies = [text.translate(bytes.maketrans(letters, turned)) for turned in turns]
    copies[-1] = copies[-1][: size % len(text)]
    return b"".join(["🎭".encode(), *copies])
