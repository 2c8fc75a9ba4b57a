"""AdamW (Loshchilov and Hutter, 2019)."""

from collections.abc import Mapping

from chalklm.models import Parameter
from chalklm.ops import State, Tensor, sqrt
from chalklm.optimisers.base import Optimiser, Updates


class AdamW(Optimiser):
    """Moves each number by its average gradient, divided by the usual size of that gradient."""

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        betas: tuple[float, float] = (0.9, 0.99),
        weight_decay: float = 0.0,  # for matrices alone
        factors: Mapping[str, float] | None = None,  # multiples of the rate, by a parameter's role
        epsilon: float = 1e-8,
    ) -> None:
        super().__init__(parameters)
        self.betas, self.weight_decay, self.factors, self.epsilon = betas, weight_decay, factors or {}, epsilon
        for name, parameter in parameters.items():
            self.state[f"{name}/mean"] = State(parameter.shape)
            self.state[f"{name}/square"] = State(parameter.shape)

    def update(self, gradients: Mapping[str, Tensor], rate: Tensor, step: Tensor) -> Updates:
        beta1, beta2 = self.betas
        # Both averages start at zero, so early on they are too small by these factors.
        warmed1, warmed2 = (1 - beta**step if beta else 1.0 for beta in self.betas)
        updates: Updates = {}
        for name, weight in self.parameters.items():
            gradient, old_mean, old_square = gradients[name], self.state[f"{name}/mean"], self.state[f"{name}/square"]
            mean = updates[old_mean] = beta1 * old_mean + (1 - beta1) * gradient
            square = updates[old_square] = beta2 * old_square + (1 - beta2) * gradient * gradient
            change = mean / warmed1 / (sqrt(square / warmed2) + self.epsilon)
            if self.weight_decay and weight.ndim > 1:
                change = change + self.weight_decay * weight
            updates[weight] = weight - rate * self.factors.get(weight.role, 1.0) * change
        return updates
