"""What is shown of a model while it learns from preferences or from a reward."""

from collections.abc import AsyncIterator
from itertools import cycle, islice

from chalklm.generation import Sampling
from chalklm.training.exchanges import Exchanges
from chalklm.training.run import Run

SHOWN_QUESTIONS, SHOWN_ANSWERS, LONGEST_QUESTION = 4, 4, 200
REWARDED_QUESTIONS = 2


def answers_of(run: Run, corpus: Exchanges) -> AsyncIterator[str]:
    return _rewarded(run) if run.loop.reward else _fresh(run, corpus)


async def _rewarded(run: Run) -> AsyncIterator[str]:
    """Of the latest step, so it costs nothing: a spread of answers from the best to the worst, with their rewards."""
    answers = [answer for answer in run.driver.answers if answer.reward is not None]
    for question in list(dict.fromkeys(answer.question for answer in answers))[:REWARDED_QUESTIONS]:
        group = sorted(((a.reward or 0.0, a.text) for a in answers if a.question == question), reverse=True)
        places = dict.fromkeys(round(n * (len(group) - 1) / (SHOWN_ANSWERS - 1)) for n in range(SHOWN_ANSWERS))
        lines = "".join(f"[{round(group[n][0], 2) + 0:g}] {' '.join(group[n][1].split())}\n" for n in places)
        yield f"› {question[-LONGEST_QUESTION:]}\n{lines}\n"


async def _fresh(run: Run, corpus: Exchanges) -> AsyncIterator[str]:
    """The random draws are the same each time, so only learning changes the answers."""
    tokeniser, prompts = run.tokeniser, {row.question: row.prompt for row in corpus.rows[:100]}
    for seed, (question, prompt) in enumerate(islice(cycle(prompts.items()), SHOWN_QUESTIONS)):
        stream, heading = tokeniser.stream(), f"› {question[-LONGEST_QUESTION:]}\n"
        sampling = Sampling(run.settings.answer_tokens, seed=seed)
        async for ids in run.generator.generate(prompt, sampling, tokeniser.stop_ids()):
            yield heading + stream.push(ids)
            heading = ""
        yield heading + "\n\n"
