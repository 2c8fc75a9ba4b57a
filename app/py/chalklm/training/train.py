"""Training: show the model a batch, measure how wrong it is, move every weight downhill, repeat.

Pausing, validation and saving all happen between one `yield` and the next, so nothing here mentions them.
"""

from collections.abc import Iterator

from chalklm.models import LanguageModel
from chalklm.ops import Tensor, cross_entropy, global_norm, grad, jit, minimum, softmax
from chalklm.training import Batches, TrainSettings, make_optimiser


def token_losses(model: LanguageModel, inputs: Tensor, targets: Tensor, settings: TrainSettings) -> Tensor:
    """How surprised the model is by each token that really comes next. Validation uses this too."""
    logits = model(inputs)  # (batch, time, vocabulary)
    smoothing = settings.label_smoothing if model.training else 0.0
    return cross_entropy(logits, targets, smoothing)  # (batch, time)


def schedule(step: int, settings: TrainSettings) -> float:
    """The learning rate: it warms up, stays level, then falls in a straight line."""
    rising = (step + 1) / max(min(settings.warmup, settings.steps // 10), 1)
    left = min((settings.steps - step) / max(settings.decay * settings.steps, 1), 1)
    falling = settings.final_rate + (1 - settings.final_rate) * left
    return settings.learning_rate * min(rising, falling)


def clip(gradients: dict[str, Tensor], limit: float) -> dict[str, Tensor]:
    """Shrink the gradients if together they are longer than the limit, so that one odd batch cannot undo the rest."""
    if not limit:
        return gradients
    scale = minimum(1.0, limit / (global_norm(gradients) + 1e-6))
    return {name: gradient * scale for name, gradient in gradients.items()}


def train(model: LanguageModel, data: Batches, settings: TrainSettings, start: int) -> Iterator[dict[str, Tensor]]:
    """`start` is the number of steps taken so far: a run that is resumed begins here again."""
    optimiser = make_optimiser(model, settings)  # AdamW or Muon

    @jit  # traced once, then replayed on the device
    def step(inputs: Tensor, targets: Tensor, mask: Tensor, learning_rate: Tensor) -> Tensor:  # (batch, time)
        loss = (token_losses(model, inputs, targets, settings) * mask).mean()
        gradients = grad(loss, optimiser.parameters)  # for each weight, how the loss would change with it
        optimiser.step(clip(gradients, settings.clip), learning_rate)
        return loss

    for i in range(start, settings.steps):
        inputs, targets, mask = data.batch(i)  # the mask is 0 where a token does not count, as in a chat's questions
        loss = step(inputs, targets, mask, schedule(i, settings))
        yield {"loss": loss}  # any other figure that you put here is drawn too


def probabilities(logits: Tensor, temperature: Tensor) -> Tensor:  # (vocabulary,)
    """What the next token is drawn from when the model writes. Top-k and top-p are applied to the result."""
    return softmax(logits / temperature)
