"""A cosine schedule (Loshchilov and Hutter, 2017): the learning rate falls along half a wave.

It is yielded beside the loss, so the chart draws it. Does the run end lower than with a straight line?
"""

import math
from collections.abc import Iterator

from chalklm.models import LanguageModel
from chalklm.ops import Tensor, grad, jit
from chalklm.training import Batches, TrainSettings, make_optimiser
from chalklm.training.train import clip, token_losses


def schedule(step: int, settings: TrainSettings) -> float:
    return settings.learning_rate * (1 + math.cos(math.pi * step / settings.steps)) / 2


def train(
    model: LanguageModel, data: Batches, settings: TrainSettings, start: int
) -> Iterator[dict[str, Tensor | float]]:
    optimiser = make_optimiser(model, settings)

    @jit
    def step(inputs: Tensor, targets: Tensor, mask: Tensor, learning_rate: Tensor) -> Tensor:
        loss = (token_losses(model, inputs, targets, settings) * mask).mean()
        optimiser.step(clip(grad(loss, optimiser.parameters), settings.clip), learning_rate)
        return loss

    for i in range(start, settings.steps):
        learning_rate = schedule(i, settings)
        yield {"loss": step(*data.batch(i), learning_rate), "learning rate": learning_rate}
