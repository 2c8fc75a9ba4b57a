"""z-loss (Chowdhery and others, 2022): a small penalty that keeps the logits from drifting away from zero.

Adding the same amount to every logit changes no probability, so the usual loss does not care how large they grow.
"""

from collections.abc import Iterator

from chalklm.models import LanguageModel
from chalklm.ops import Tensor, cross_entropy, grad, jit, logsumexp
from chalklm.training import Batches, TrainSettings, make_optimiser
from chalklm.training.train import clip, schedule

STRENGTH = 0.01


def token_losses(model: LanguageModel, inputs: Tensor, targets: Tensor, settings: TrainSettings) -> Tensor:
    logits = model(inputs)  # (batch, time, vocabulary)
    log_z = logsumexp(logits)[..., 0]  # (batch, time): the logarithm of what softmax divides by
    return cross_entropy(logits, targets) + STRENGTH * log_z**2


def train(model: LanguageModel, data: Batches, settings: TrainSettings, start: int) -> Iterator[dict[str, Tensor]]:
    optimiser = make_optimiser(model, settings)

    @jit
    def step(inputs: Tensor, targets: Tensor, mask: Tensor, learning_rate: Tensor) -> Tensor:
        loss = (token_losses(model, inputs, targets, settings) * mask).mean()
        optimiser.step(clip(grad(loss, optimiser.parameters), settings.clip), learning_rate)
        return loss

    for i in range(start, settings.steps):
        yield {"loss": step(*data.batch(i), schedule(i, settings))}
