"""What reinforce.py learns from: questions, the model's own answers to them, and the rewards of those."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field

import numpy as np

from chalklm.generation import Sampling
from chalklm.graph import Array
from chalklm.ops import Tensor
from chalklm.tokenisers import Tokeniser
from chalklm.training.exchanges import Exchange, Order, as_batch
from chalklm.training.reward import Reward
from chalklm.training.settings import TrainSettings


@dataclass
class Answer:
    question: str
    text: str
    expected: str | None  # the right answer, if the question came with one
    prompt: list[int]
    ids: list[int]  # with the token that ended it, unless it was cut short
    reward: float | None = None


@dataclass
class Asking:
    """What a loop awaits. The run's driver has the model write, and then lets the loop go on.

    So the loop never blocks on the device, which some browsers cannot do.
    """

    prompts: list[list[int]]
    sampling: Sampling
    seeds: list[int]
    drawn: list[list[int]] = field(default_factory=list)  # which the driver fills in,
    answers: list[Answer] = field(default_factory=list)  # and what the loop has made of them, to be shown

    def __await__(self) -> Generator["Asking", None, list[list[int]]]:
        yield self
        return self.drawn


class Questions:
    """`reference(ids)` gives the logits of the model as it was when the run began."""

    def __init__(
        self,
        rows: list[Exchange],
        window: int,
        settings: TrainSettings,
        reference: Callable[[Tensor], Tensor],
        tokeniser: Tokeniser,
        reward: Reward,
    ) -> None:
        self.reference = reference
        self._rows, self._window, self._settings = rows, window, settings
        self._tokeniser, self._reward = tokeniser, reward
        self._order = Order(len(rows), settings.batch, settings.seed)

    async def answers(self, step: int, temperature: float = 1.0) -> list[Answer]:
        """The model's own: a group to the step's first question, then a group to the next, and so on."""
        settings, most = self._settings, min(self._settings.answer_tokens, self._window)
        rows = [self._rows[n] for n in self._order.at(step) for _ in range(settings.group)]
        prompts = [row.prompt[-(self._window + 1 - most) :] for row in rows]  # too long a one loses its start
        seeds = np.random.RandomState([settings.seed, step, 1]).randint(2**31, size=len(rows)).tolist()
        drawn = await (asking := Asking(prompts, Sampling(most, temperature), seeds))
        stops = self._tokeniser.stop_ids()
        texts = [self._tokeniser.decode(token for token in ids if token not in stops) for ids in drawn]
        asking.answers = [
            Answer(row.question, text, row.answer, prompt, ids)
            for row, text, prompt, ids in zip(rows, texts, prompts, drawn, strict=True)
        ]
        return list(asking.answers)

    def rewards(self, answers: Sequence[Answer]) -> Array:
        """What the reward function gives each answer, (questions, group)."""
        for answer in answers:
            answer.reward = self._reward(answer.question, answer.text, answer.expected)
        return np.array([answer.reward for answer in answers]).reshape(-1, self._settings.group)

    def batch(self, answers: Sequence[Answer]) -> tuple[Array, Array, Array]:
        """Inputs, targets and mask, each (answers, time). The mask is 0 off the answers, and averages 1."""
        inputs, targets, mask = as_batch([(answer.prompt, answer.ids) for answer in answers], self._window)
        return inputs, targets, mask * np.float32(mask.size / max(mask.sum(), 1))
