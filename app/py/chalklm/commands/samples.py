"""What a model writes while it trains."""

import time
from collections.abc import AsyncIterator, Callable

import numpy as np

from chalklm.commands.held import Held
from chalklm.files.checkpoint import Sample
from chalklm.generation import Sampling
from chalklm.tokenisers.specials import BOS
from chalklm.training import Trainer

SAMPLE_TOKENS = 320
SAMPLE_ANSWERS = 4
SAMPLE_SECONDS = 1.5  # a slow device gives shorter samples
MOST_SAMPLES = 64


async def add_sample(held: Held, trainer: Trainer, stopping: Callable[[], bool]) -> float:
    """Writes with the same random draws each time, so that only learning changes the text. Gives its seconds."""
    text, began, step = "", None, trainer.step
    async for piece in (_sample_text if trainer.corpus.train.mask is None else _sample_answers)(held, trainer):
        text, began = text + piece, began or time.monotonic()  # the first piece also pays for compiling
        if stopping() or time.monotonic() - began > SAMPLE_SECONDS:
            break
    if len(held.samples) >= MOST_SAMPLES:
        del held.samples[1::2]
    held.samples.append(Sample(step, text))
    return max(time.monotonic() - began if began else 0, 0.03)


async def _sample_text(held: Held, trainer: Trainer) -> AsyncIterator[str]:
    """One long text, or as many short documents as fit."""
    tokeniser, left = held.tokeniser, SAMPLE_TOKENS
    while left > 0:
        stream, sampling = tokeniser.stream(), Sampling(left, seed=left)
        async for ids in held.generator(trainer.backend).generate(
            tokeniser.encode_prompt(""), sampling, tokeniser.stop_ids()
        ):
            left -= len(ids)
            yield stream.push(ids)
        left -= 8  # a line of its own costs more than its tokens
        yield "\n" * (left > 0)


async def _sample_answers(held: Held, trainer: Trainer) -> AsyncIterator[str]:
    """The first few questions that the run learns from, each with the model's answer."""
    tokeniser, split = held.tokeniser, trainer.corpus.train
    assert split.mask is not None
    opens = (split.tokens[:20_000] == tokeniser.specials[BOS]) & ~split.mask[:20_000]
    for start in np.flatnonzero(opens[: -trainer.window])[:SAMPLE_ANSWERS].tolist():
        prompt = split.tokens[start : start + int(split.mask[start:].argmax())].tolist()
        stream, sampling = tokeniser.stream(), Sampling(SAMPLE_TOKENS // SAMPLE_ANSWERS, seed=start)
        question = f"› {tokeniser.decode(prompt)[-200:]}\n"
        async for ids in held.generator(trainer.backend).generate(prompt, sampling, tokeniser.stop_ids()):
            yield question + stream.push(ids)
            question = ""
        yield question + "\n\n"
