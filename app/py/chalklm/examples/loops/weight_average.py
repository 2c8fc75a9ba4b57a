"""An average of the weights (Polyak and Juditsky, 1992): the run ends on the mean of its recent weights.

The weights jitter about the bottom of a valley, and their mean lies nearer to it. Try it with the setting decay at 0.
"""

from collections.abc import Iterator

from chalklm.models import LanguageModel
from chalklm.ops import State, Tensor, grad, jit, where
from chalklm.training import Batches, TrainSettings, make_optimiser
from chalklm.training.train import clip, schedule, token_losses

MEMORY = 50  # about how many steps the average looks back over


def train(model: LanguageModel, data: Batches, settings: TrainSettings, start: int) -> Iterator[dict[str, Tensor]]:
    optimiser = make_optimiser(model, settings)
    weights = optimiser.parameters
    averages = {name: State(weight.shape) for name, weight in weights.items()}  # a State is saved with the run

    @jit
    def step(
        inputs: Tensor, targets: Tensor, mask: Tensor, learning_rate: Tensor, share: Tensor, left: Tensor
    ) -> Tensor:
        loss = (token_losses(model, inputs, targets, settings) * mask).mean()
        optimiser.step(clip(grad(loss, weights), settings.clip), learning_rate)
        for name, weight in weights.items():
            averages[name].assign(averages[name] + share * (weight - averages[name]))
            weight.assign(where(left == 0, averages[name], weight))
        return loss

    for i in range(start, settings.steps):
        share, left = 1 / min(i + 1, MEMORY), settings.steps - 1 - i
        yield {"loss": step(*data.batch(i), schedule(i, settings), share, left)}
