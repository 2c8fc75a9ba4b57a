"""Muon (Jordan and others, 2024)."""

from collections.abc import Mapping

from chalklm.graph import Shape
from chalklm.models import Parameter
from chalklm.ops import State, Tensor, arange, concat, sqrt, stack
from chalklm.optimisers.base import Optimiser, Updates


def orthogonalise(stacks: Mapping[str, Tensor], rounds: int = 5) -> dict[str, Tensor]:
    """Bring every singular value of each matrix near 1, by Newton-Schulz iteration.

    Each round would multiply a matrix by a polynomial of its Gram matrix. That is small and square, so the rounds are
    worked out on the Gram matrices alone, all of one size at once, and each matrix is multiplied only at the end.
    """
    found = {}
    for side in sorted({min(x.shape[1:]) for x in stacks.values()}):
        alike = {key: x for key, x in stacks.items() if min(x.shape[1:]) == side}  # each (matrices, rows, columns)
        gram = concat([x @ x.T if x.shape[1] == side else x.T @ x for x in alike.values()])  # (matrices, side, side)
        identity = (arange(side)[:, None] == arange(side)).astype("f32")
        shrink = 1 / (sqrt((gram * identity).sum((1, 2), keepdims=True)) + 1e-12)  # so that no value is above 1
        gram, product, first = gram * shrink * shrink, shrink, 0
        for n in range(rounds):
            factor = 3.4445 * identity - 4.7750 * gram + 2.0315 * (gram @ gram)
            product = factor @ product if n else factor * product
            gram = factor @ gram @ factor
        for key, x in alike.items():
            own, first = product[first : first + x.shape[0]], first + x.shape[0]
            found[key] = own @ x if x.shape[1] == side else x @ own.T
    return found


class Muon(Optimiser):
    """Moves each hidden matrix equally far in all the directions that its average gradient points in.

    Matrices of one shape go through as one stack. Whatever Muon does not suit is left to `rest`.
    """

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        rest: Optimiser,
        momentum: float = 0.95,
        weight_decay: float = 0.0,
        rounds: int = 5,
    ) -> None:
        super().__init__(parameters)
        self.rest, self.momentum, self.weight_decay, self.rounds = rest, momentum, weight_decay, rounds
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
        ahead = {}
        for key, names in self.stacks.items():
            gradient = stack([gradients[name] for name in names])  # (matrices, inputs, outputs)
            average = updates[self.state[key]] = self.momentum * self.state[key] + gradient
            ahead[key] = gradient + self.momentum * average  # Nesterov's momentum
        for key, direction in orthogonalise(ahead, self.rounds).items():
            reach = max(1.0, direction.shape[2] / direction.shape[1]) ** 0.5
            for n, name in enumerate(self.stacks[key]):
                weight = self.parameters[name]
                updates[weight] = weight - rate * (reach * direction[n] + self.weight_decay * weight)
        return updates
