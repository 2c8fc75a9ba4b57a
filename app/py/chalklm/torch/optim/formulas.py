"""SGD, Adam and their kin. `foreach` and `fused` change nothing, since every update is fused."""

from __future__ import annotations

from typing import Any

from chalklm.ops import Tensor, maximum, sqrt
from chalklm.torch.optim.base import Compiled, Group

Settings = tuple[list[float], tuple[Any, ...]]


def _downhill(group: Group) -> float:
    return -1.0 if group["maximize"] else 1.0


class SGD(Compiled):
    def __init__(
        self,
        params: Any,
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: Any = None,
        fused: Any = None,
    ) -> None:
        if nesterov and (momentum <= 0 or dampening):
            raise ValueError("Nesterov momentum requires a momentum and zero dampening")
        options = {"weight_decay": weight_decay, "nesterov": nesterov, "maximize": maximize}
        super().__init__(params, lr=lr, momentum=momentum, dampening=dampening, **options)

    def state_names(self, group: Group) -> tuple[str, ...]:
        return ("momentum_buffer",) * bool(group["momentum"])

    def settings(self, group: Group, step: int) -> Settings:
        share = 1 - group["dampening"] * (step > 1)
        return [group["lr"], group["momentum"], share, group["weight_decay"], _downhill(group)], (group["nesterov"],)

    @staticmethod
    def formula(*given: Any) -> list[Tensor]:
        rate, momentum, share, decay, sign, nesterov, gradient, weight, *state = given
        gradient = gradient * sign + decay * weight
        if state:
            state = [state[0] * momentum + share * gradient]
            gradient = gradient + momentum * state[0] if nesterov else state[0]
        return [weight - rate * gradient, *state]


class Adam(Compiled):
    def __init__(
        self,
        params: Any,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        decoupled_weight_decay: bool = False,
        foreach: Any = None,
        fused: Any = None,
    ) -> None:
        if not all(0 <= beta < 1 for beta in betas):
            raise ValueError(f"Invalid beta parameters: {betas}")
        options = {"amsgrad": amsgrad, "maximize": maximize, "decoupled_weight_decay": decoupled_weight_decay}
        super().__init__(params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, **options)

    def state_names(self, group: Group) -> tuple[str, ...]:
        return ("exp_avg", "exp_avg_sq", "max_exp_avg_sq")[: 2 + group["amsgrad"]]

    def settings(self, group: Group, step: int) -> Settings:
        (first, second), rate, decay = group["betas"], float(group["lr"]), group["weight_decay"]
        kept, pull = (1 - rate * decay, 0.0) if group["decoupled_weight_decay"] else (1.0, decay)
        corrected = [rate / (1 - first**step), (1 - second**step) ** -0.5]
        return [*corrected, 1 - first, second, 1 - second, group["eps"], kept, pull, _downhill(group)], ()

    @staticmethod
    def formula(*given: Any) -> list[Tensor]:
        rate, unbias, new_share, second, square_share, epsilon, kept, pull, sign, gradient, weight, *state = given
        gradient = gradient * sign + pull * weight
        mean = state[0] + new_share * (gradient - state[0])
        square = state[1] * second + square_share * gradient * gradient
        state = [mean, square, *(maximum(largest, square) for largest in state[2:])]
        return [weight * kept - rate * (mean / (sqrt(state[-1]) * unbias + epsilon)), *state]


class AdamW(Adam):
    def __init__(
        self,
        params: Any,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: Any = None,
        fused: Any = None,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize, decoupled_weight_decay=True)


class RMSprop(Compiled):
    def __init__(
        self,
        params: Any,
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        *,
        maximize: bool = False,
        foreach: Any = None,
    ) -> None:
        options = {"momentum": momentum, "centered": centered, "maximize": maximize}
        super().__init__(params, lr=lr, alpha=alpha, eps=eps, weight_decay=weight_decay, **options)

    def state_names(self, group: Group) -> tuple[str, ...]:
        return "square_avg", *["grad_avg"] * bool(group["centered"]), *["momentum_buffer"] * bool(group["momentum"])

    def settings(self, group: Group, step: int) -> Settings:
        numbers = [group[name] for name in ("lr", "eps", "weight_decay", "momentum")]
        return [*numbers, 1 - group["alpha"], _downhill(group)], (group["centered"], bool(group["momentum"]))

    @staticmethod
    def formula(*given: Any) -> list[Tensor]:
        rate, epsilon, decay, momentum, share, sign, centred, has_momentum, gradient, weight, *state = given
        gradient = gradient * sign + decay * weight
        state[0] = spread = state[0] + share * (gradient * gradient - state[0])
        if centred:
            state[1] = state[1] + share * (gradient - state[1])
            spread = spread - state[1] * state[1]
        change = gradient / (sqrt(spread) + epsilon)
        if has_momentum:
            state[-1] = change = state[-1] * momentum + change
        return [weight - rate * change, *state]


class Adagrad(Compiled):
    def __init__(
        self,
        params: Any,
        lr: float = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        *,
        maximize: bool = False,
        foreach: Any = None,
    ) -> None:
        options = {"initial_accumulator_value": initial_accumulator_value, "maximize": maximize}
        super().__init__(params, lr=lr, lr_decay=lr_decay, weight_decay=weight_decay, eps=eps, **options)

    def state_names(self, group: Group) -> tuple[str, ...]:
        return ("sum",)

    def settings(self, group: Group, step: int) -> Settings:
        rate = group["lr"] / (1 + (step - 1) * group["lr_decay"])
        return [rate, group["eps"], group["weight_decay"], _downhill(group)], ()

    @staticmethod
    def formula(*given: Any) -> list[Tensor]:
        rate, epsilon, decay, sign, gradient, weight, squares = given
        gradient = gradient * sign + decay * weight
        squares = squares + gradient * gradient
        return [weight - rate * gradient / (sqrt(squares) + epsilon), squares]
