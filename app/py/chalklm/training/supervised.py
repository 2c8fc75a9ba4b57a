"""Supervised fine-tuning: show the model questions with good answers, and correct it on the answers alone.

It is the loop of train.py again. What differs is the mask, and that most weights may stay frozen.
"""

from collections.abc import Iterator

from chalklm.models import LanguageModel
from chalklm.ops import Tensor, grad, jit
from chalklm.training import Batches, TrainSettings, make_optimiser
from chalklm.training.train import clip, schedule, token_losses


def train(model: LanguageModel, data: Batches, settings: TrainSettings, start: int) -> Iterator[dict[str, Tensor]]:
    optimiser = make_optimiser(model, settings)  # with LoRA it holds the adapter's weights, and no others

    @jit
    def step(inputs: Tensor, targets: Tensor, mask: Tensor, learning_rate: Tensor) -> Tensor:  # (batch, time)
        losses = token_losses(model, inputs, targets, settings)
        loss = (losses * mask).mean()  # the mask is 0 on the questions, so the model never learns to ask them
        optimiser.step(clip(grad(loss, optimiser.parameters), settings.clip), learning_rate)
        return loss

    for i in range(start, settings.steps):
        yield {"loss": step(*data.batch(i), schedule(i, settings))}
