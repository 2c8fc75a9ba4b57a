"""The original GPT, trained by an optimiser of one's own: Signum (Bernstein and others, 2018).

Every number moves by the same small amount, against the sign of its average gradient.
A class that extends Optimiser takes the place of the one in the settings.
"""

from collections.abc import Mapping

from chalklm.models import GPT, Parameter
from chalklm.ops import State, Tensor
from chalklm.optimisers import Optimiser, Updates

MOMENTUM = 0.9
STRIDE = 0.1  # as a share of the learning rate


class Model(GPT):
    """The model is unchanged."""


class Signum(Optimiser):
    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        super().__init__(parameters)
        for name, weight in parameters.items():
            self.state[name] = State(weight.shape)  # what is kept here is saved in the checkpoint

    def update(self, gradients: Mapping[str, Tensor], rate: Tensor, step: Tensor) -> Updates:
        updates: Updates = {}
        for name, weight in self.parameters.items():
            average = MOMENTUM * self.state[name] + (1 - MOMENTUM) * gradients[name]
            sign = (average > 0) - (average < 0)
            updates[self.state[name]] = average
            updates[weight] = weight - STRIDE * rate * sign
        return updates
