"""What an optimiser must do."""

from collections.abc import Mapping

from chalklm.models import Parameter
from chalklm.ops import State, Tensor
from chalklm.ops.context import context
from chalklm.ops.state import assign_all
from chalklm.ops.tensor import as_tensor

Updates = dict[State, Tensor]


class Optimiser:
    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self.parameters = dict(parameters)
        self.state: dict[str, State] = {}  # what it remembers between steps; a checkpoint holds it by these names
        self._steps = State(())  # taken so far
        if stream := context().stream:
            stream.made(self)

    def step(self, gradients: Mapping[str, Tensor], learning_rate: Tensor | float) -> None:
        """Moves every parameter, by the rule in `update`."""
        learning_rate, taken = as_tensor(learning_rate).astype("f32"), self._steps + 1.0
        if recording := context().recording:
            recording.learning_rate = learning_rate.node
        updates = self.update(gradients, learning_rate, taken)
        assign_all({state: as_tensor(value) for state, value in updates.items()} | {self._steps: taken})

    def update(self, gradients: Mapping[str, Tensor], rate: Tensor, step: Tensor) -> Updates:
        """The new value of each parameter and state. `rate` is the learning rate, and `step` counts from 1."""
        raise NotImplementedError


class Wrapped(Optimiser):
    """Goes by another optimiser's rule."""

    def __init__(self, inner: Optimiser) -> None:
        super().__init__(inner.parameters)
        self.inner, self.state = inner, inner.state

    def update(self, gradients: Mapping[str, Tensor], rate: Tensor, step: Tensor) -> Updates:
        return self.inner.update(gradients, rate, step)
