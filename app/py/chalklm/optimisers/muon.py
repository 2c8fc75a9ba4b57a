"""Muon (Jordan and others, 2024)."""

from collections.abc import Mapping

from chalklm.graph import Shape, tracing
from chalklm.models import Parameter
from chalklm.ops import State, Tensor, sqrt, stack
from chalklm.optimisers.base import Optimiser, Updates


def orthogonalise(x: Tensor, rounds: int = 5) -> Tensor:
    """Bring every singular value of each matrix in a stack near 1, by Newton-Schulz iteration."""
    wide = x.shape[1] <= x.shape[2]
    x = x / (sqrt((x * x).sum((1, 2), keepdims=True)) + 1e-12)
    with tracing(relaxed=True):
        for _ in range(rounds):
            gram = x @ x.T if wide else x.T @ x  # the smaller of the two
            mix = -4.7750 * gram + 2.0315 * (gram @ gram)
            x = 3.4445 * x + (mix @ x if wide else x @ mix)
    return x


class Muon(Optimiser):
    """Moves each hidden matrix equally far in all the directions that its average gradient points in.

    Matrices of one shape go through as one stack. Whatever Muon does not suit is left to `rest`.
    """

    def __init__(
        self, parameters: Mapping[str, Parameter], rest: Optimiser, momentum: float = 0.95, weight_decay: float = 0.0
    ) -> None:
        super().__init__(parameters)
        self.rest, self.momentum, self.weight_decay = rest, momentum, weight_decay
        shapes: dict[Shape, list[str]] = {}
        for name, parameter in parameters.items():
            if name not in rest.parameters:
                shapes.setdefault(parameter.shape, []).append(name)
        self.stacks = {f"{rows}x{columns}/momentum": names for (rows, columns), names in shapes.items()}
        self.state = {key: State((len(names), *parameters[names[0]].shape)) for key, names in self.stacks.items()}
        self.state.update(rest.state)

    @staticmethod
    def suits(parameter: Parameter) -> bool:
        return parameter.ndim == 2 and parameter.role == "hidden"

    def update(self, gradients: Mapping[str, Tensor], rate: Tensor, step: Tensor) -> Updates:
        updates = self.rest.update(gradients, rate, step)
        for key, names in self.stacks.items():
            gradient = stack([gradients[name] for name in names])  # (matrices, inputs, outputs)
            average = updates[self.state[key]] = self.momentum * self.state[key] + gradient
            direction = orthogonalise(gradient + self.momentum * average)
            reach = max(1.0, gradient.shape[2] / gradient.shape[1]) ** 0.5
            for n, name in enumerate(names):
                weight = self.parameters[name]
                updates[weight] = weight - rate * (reach * direction[n] + self.weight_decay * weight)
        return updates
