"""What a model writes while it trains. The random draws are the same each time, so only learning changes the text."""

from collections.abc import AsyncIterator

from chalklm.generation import Sampling
from chalklm.tokenisers import Tokeniser
from chalklm.tokenisers.pretrained import PretrainedTokeniser
from chalklm.training.run import Run

SAMPLE_TOKENS, SAMPLE_ANSWERS = 320, 4


def sample_of(run: Run) -> AsyncIterator[str]:
    return (_text if run.need_corpus().train.mask is None else _answers)(run)


async def _text(run: Run) -> AsyncIterator[str]:
    """One long text, or as many short documents as fit."""
    tokeniser, left = run.tokeniser, SAMPLE_TOKENS
    while left > 0:
        stream, sampling = tokeniser.stream(), Sampling(left, seed=left)
        async for ids in run.generator.generate(tokeniser.encode_prompt(""), sampling, tokeniser.stop_ids()):
            left -= len(ids)
            yield stream.push(ids)
        left -= 8  # a line of its own costs more than its tokens
        yield "\n" * (left > 0)


async def _answers(run: Run) -> AsyncIterator[str]:
    """The first few questions that the run learns from, each with the model's answer."""
    tokeniser, split = run.tokeniser, run.need_corpus().train
    assert split.mask is not None
    for start in [] if split.firsts is None else split.firsts[:SAMPLE_ANSWERS].tolist():
        prompt = split.tokens[start : start + int(split.mask[start:].argmax())].tolist()
        stream, sampling = tokeniser.stream(), Sampling(SAMPLE_TOKENS // SAMPLE_ANSWERS, seed=start)
        question = f"› {_question(prompt, tokeniser)[-200:]}\n"
        async for ids in run.generator.generate(prompt, sampling, tokeniser.stop_ids()):
            yield question + stream.push(ids)
            question = ""
        yield question + "\n\n"


def _question(prompt: list[int], tokeniser: Tokeniser) -> str:
    """Without the words that a chat template puts around it."""
    text = tokeniser.decode(prompt)
    if isinstance(tokeniser, PretrainedTokeniser):
        before, _, after = tokeniser.decode(tokeniser.encode_chat([("user", "~")])).rpartition("~")
        return text.removeprefix(before).removesuffix(after)
    return text
