"""Direct preference optimisation (Rafailov and others, 2023): make a chosen answer likelier than a rejected one.

Likelier is measured against the reference, which is the model as it was when this run began.
"""

from collections.abc import Iterator

from chalklm.models import LanguageModel
from chalklm.ops import Tensor, cross_entropy, full, grad, jit
from chalklm.training import Pairs, TrainSettings, make_optimiser
from chalklm.training.train import clip, schedule

Figures = dict[str, Tensor]


def log_probabilities(logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
    """Of each whole answer. The mask is 1 on its tokens, and 0 on the question's."""
    return -(cross_entropy(logits.reshape(*targets.shape, -1), targets) * mask).sum(-1)  # (pairs, 2)


def train(model: LanguageModel, data: Pairs, settings: TrainSettings, start: int) -> Iterator[Figures]:
    optimiser = make_optimiser(model, settings)

    @jit
    def step(inputs: Tensor, targets: Tensor, mask: Tensor, learning_rate: Tensor) -> Figures:  # (pairs, 2, time)
        pairs, _, time = inputs.shape  # in each pair the chosen answer is number 0, and the rejected one number 1
        texts = inputs.reshape(2 * pairs, time)
        before = log_probabilities(data.reference(texts), targets, mask)
        now = log_probabilities(model(texts), targets, mask)
        rewards = settings.beta * (now - before)  # an answer counts as good if it has become likelier
        # Which of the two is better? The rewards serve as logits, and the right choice is always number 0.
        loss = cross_entropy(rewards, full((pairs,), 0)).mean()
        optimiser.step(clip(grad(loss, optimiser.parameters), settings.clip), learning_rate)
        return {"loss": loss, "chosen": rewards[:, 0].mean(), "rejected": rewards[:, 1].mean()}

    for i in range(start, settings.steps):
        yield step(*data.batch(i), schedule(i, settings))
