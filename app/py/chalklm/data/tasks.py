"""Generated tasks with one right answer, and their score on examples that the model has not seen."""

import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase, digits
from typing import Any, NamedTuple

from numpy.typing import NDArray

from chalklm.errors import ChalkError
from chalklm.tokenisers.base import Tokeniser
from chalklm.tokenisers.specials import BOS, EOS

EXAMPLES = 8000
UNSEEN = 50
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


class Example(NamedTuple):
    question: str  # ends in "="
    answer: str


@dataclass(frozen=True)
class Task:
    name: str
    documents: list[str]  # each a question and its answer
    unseen: list[Example]  # whose questions are in no document

    @property
    def least_context(self) -> int:
        return max(len(question + answer) for question, answer in self.unseen) + 1


class Score(NamedTuple):
    right: int
    total: int
    missed: list[Example]


def _addition(chance: random.Random) -> Example:
    a, b = chance.randrange(100), chance.randrange(100)
    return Example(f"{a}+{b}=", str(a + b))


def _reversing(chance: random.Random) -> Example:
    word = "".join(chance.choices(ascii_lowercase, k=chance.randint(3, 6)))
    return Example(f"{word}=", word[::-1])


def _sorting(chance: random.Random) -> Example:
    number = "".join(chance.choices(digits, k=chance.randint(3, 6)))
    return Example(f"{number}=", "".join(sorted(number)))


def _brackets(chance: random.Random) -> Example:
    """Some brackets, and those that would close the ones still open."""
    written, owed = "", ""
    for _ in range(chance.randint(4, 7)):
        if owed and chance.random() < 0.35:
            written, owed = written + owed[0], owed[1:]
        else:
            opener = chance.choice(list(CLOSERS))
            written, owed = written + opener, CLOSERS[opener] + owed
    return Example(f"{written}=", owed) if owed else _brackets(chance)


TASKS = {"addition": _addition, "reversing": _reversing, "sorting": _sorting, "brackets": _brackets}


def make_task(name: str) -> Task:
    """The same examples every time, so that runs compare."""
    if name not in TASKS:
        raise ChalkError(f"There is no task called {name!r:.40}. Choose one of: {', '.join(TASKS)}.")
    chance = random.Random(name)
    distinct: dict[Example, None] = {}
    while len(distinct) < UNSEEN + EXAMPLES:
        distinct[TASKS[name](chance)] = None
    examples = list(distinct)
    return Task(name, [question + answer for question, answer in examples[UNSEEN:]], examples[:UNSEEN])


async def score(
    examples: Sequence[Example], tokeniser: Tokeniser, logits: Callable[[list[int]], Awaitable[NDArray[Any]]]
) -> Score:
    """Counts the examples whose greedy answer is exactly right and then ends.

    Greedy generation gives the answer just when each of its tokens is the likeliest after those before it, so one pass
    over the finished example decides. `logits` maps ids to (len(ids), vocabulary).
    """
    allowed = tokeniser.allowed().nonzero()[0]
    missed = []
    for example in examples:
        question, answer = (tokeniser.encode(text).tolist() for text in example)
        scores = await logits([tokeniser.specials[BOS], *question, *answer])
        rows = scores[len(question) :]  # (len(answer) + 1, vocabulary)
        if allowed[rows[:, allowed].argmax(axis=1)].tolist() != [*answer, tokeniser.specials[EOS]]:
            missed.append(example)
    return Score(len(examples) - len(missed), len(examples), missed)
