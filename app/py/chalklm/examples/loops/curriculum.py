"""A curriculum: short texts first, which are quick and teach spelling, and whole ones later.

Watch the loss at each change of length. Validation always uses whole texts.
"""

from collections.abc import Iterator

from chalklm.models import LanguageModel
from chalklm.ops import Tensor, grad, jit
from chalklm.training import Batches, TrainSettings, make_optimiser
from chalklm.training.train import clip, schedule, token_losses

STAGES = (0.25, 0.5, 1.0, 1.0)  # the share of the context in each quarter of the run


def train(
    model: LanguageModel, data: Batches, settings: TrainSettings, start: int
) -> Iterator[dict[str, Tensor | float]]:
    optimiser = make_optimiser(model, settings)

    @jit  # traced again for each new length, so keep to a few
    def step(inputs: Tensor, targets: Tensor, mask: Tensor, learning_rate: Tensor) -> Tensor:
        loss = (token_losses(model, inputs, targets, settings) * mask).mean()
        optimiser.step(clip(grad(loss, optimiser.parameters), settings.clip), learning_rate)
        return loss

    for i in range(start, settings.steps):
        length = max(int(STAGES[len(STAGES) * i // settings.steps] * data.context), 1)
        yield {"loss": step(*data.batch(i, length), schedule(i, settings)), "length": length}
