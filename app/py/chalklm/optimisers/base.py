"""What an optimiser must do."""

from collections.abc import Mapping

from chalklm.models import Parameter
from chalklm.ops import State, Tensor

Updates = dict[State, Tensor]


class Optimiser:
    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self.parameters = dict(parameters)
        self.state: dict[str, State] = {}  # what it remembers between steps; a checkpoint holds it by these names

    def update(self, gradients: Mapping[str, Tensor], rate: Tensor, step: Tensor) -> Updates:
        """The new value of each parameter and state. `step` counts from 1."""
        raise NotImplementedError
