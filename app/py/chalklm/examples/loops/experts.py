"""The loop for a mixture of experts: it adds the balancing loss (Fedus and others, 2021), and draws it.

Without it, the router sends most tokens to the expert that got a lucky start. Set BALANCE to 0 to see that.
"""

from collections.abc import Iterator

from chalklm.models import GPT
from chalklm.ops import Tensor, grad, jit, stack
from chalklm.training import Batches, TrainSettings, make_optimiser
from chalklm.training.train import clip, schedule, token_losses

BALANCE = 0.01


def train(model: GPT, data: Batches, settings: TrainSettings, start: int) -> Iterator[dict[str, Tensor]]:
    optimiser = make_optimiser(model, settings)

    @jit
    def step(inputs: Tensor, targets: Tensor, mask: Tensor, learning_rate: Tensor) -> dict[str, Tensor]:
        loss = (token_losses(model, inputs, targets, settings) * mask).mean()
        imbalance = stack([block.mlp.imbalance for block in model.blocks]).mean()  # left there by the forward pass
        optimiser.step(clip(grad(loss + BALANCE * imbalance, optimiser.parameters), settings.clip), learning_rate)
        return {"loss": loss, "imbalance": imbalance}

    for i in range(start, settings.steps):
        yield step(*data.batch(i), schedule(i, settings))
