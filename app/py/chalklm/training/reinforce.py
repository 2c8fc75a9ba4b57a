"""Reinforcement learning: the model answers, a reward scores each answer, and the better ones become likelier.

Better means better than the other answers to the same question, as in GRPO (Shao and others, 2024).
"""

from collections.abc import AsyncIterator

import numpy as np

from chalklm.models import LanguageModel
from chalklm.ops import Tensor, cross_entropy, exp, grad, jit, where
from chalklm.training import Questions, TrainSettings, make_optimiser
from chalklm.training.train import clip, schedule

Figures = dict[str, Tensor]


def advantages_of(rewards: np.ndarray) -> np.ndarray:  # (questions, group)
    """How far each answer is above the average of its group. A group whose answers all tie teaches nothing."""
    advantages: np.ndarray = (rewards - rewards.mean(1, keepdims=True)) / (rewards.std(1, keepdims=True) + 1e-4)
    return advantages


async def train(model: LanguageModel, data: Questions, settings: TrainSettings, start: int) -> AsyncIterator[Figures]:
    optimiser = make_optimiser(model, settings)

    @jit
    def step(inputs: Tensor, targets: Tensor, mask: Tensor, advantages: Tensor, learning_rate: Tensor) -> Figures:
        # The log-probability of each token, (answers, time). The reference is the model as it was when this run began.
        before = -cross_entropy(data.reference(inputs), targets)
        now = -cross_entropy(model(inputs), targets)
        gap = where(mask > 0, before - now, 0.0)  # the mask is 0 on the questions, and averages 1
        divergence = ((exp(gap) - gap - 1) * mask).mean()  # an estimate of the KL divergence, for each token
        loss = -(advantages * now * mask).mean() + settings.beta * divergence
        optimiser.step(clip(grad(loss, optimiser.parameters), settings.clip), learning_rate)
        return {"loss": loss, "divergence": divergence}

    for i in range(start, settings.steps):
        answers = await data.answers(i, temperature=1.0)  # the model answers each question `settings.group` times
        rewards = data.rewards(answers)  # (questions, group)
        figures = step(*data.batch(answers), advantages_of(rewards).reshape(-1, 1), schedule(i, settings))
        yield {"reward": rewards.mean(), **figures}
