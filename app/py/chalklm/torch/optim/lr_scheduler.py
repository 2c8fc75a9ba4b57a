"""torch.optim.lr_scheduler. Most change the rate that they find, so that they can be chained."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from typing import Any

from chalklm.torch.errors import missing_from
from chalklm.torch.optim.base import Optimizer

__getattr__ = missing_from("torch.optim.lr_scheduler")


class LRScheduler:
    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self.optimizer, self.last_epoch = optimizer, last_epoch
        self.base_lrs: list[Any] = [group.setdefault("initial_lr", group["lr"]) for group in optimizer.param_groups]
        self.step()

    def _rates(self) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]

    def _set(self, rates: Sequence[float]) -> None:
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"] = rate
        self._last_lr = list(rates)

    def _change(self) -> float:
        """What the rate is multiplied by at this step."""
        raise NotImplementedError

    def get_lr(self) -> list[float]:
        return [rate * self._change() for rate in self._rates()]

    def get_last_lr(self) -> list[float]:
        return self._last_lr

    def step(self) -> None:
        self.last_epoch += 1
        self._set(self.get_lr())

    def state_dict(self) -> dict[str, Any]:
        state = {name: x for name, x in vars(self).items() if name not in ("optimizer", "lr_lambdas", "_schedulers")}
        return state | {"_schedulers": [each.state_dict() for each in getattr(self, "_schedulers", ())]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update({name: x for name, x in state_dict.items() if name not in ("lr_lambdas", "_schedulers")})
        for each, state in zip(getattr(self, "_schedulers", ()), state_dict.get("_schedulers", ()), strict=True):
            each.load_state_dict(state)


_LRScheduler = LRScheduler


def _for_each_group(setting: Any, optimizer: Optimizer) -> list[Any]:
    return list(setting) if isinstance(setting, list | tuple) else [setting] * len(optimizer.param_groups)


class LambdaLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, lr_lambda: Any, last_epoch: int = -1) -> None:
        self.lr_lambdas = _for_each_group(lr_lambda, optimizer)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return [rate * factor(self.last_epoch) for rate, factor in zip(self.base_lrs, self.lr_lambdas, strict=True)]


class StepLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _change(self) -> float:
        return self.gamma if self.last_epoch and self.last_epoch % self.step_size == 0 else 1.0


class ExponentialLR(StepLR):
    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        super().__init__(optimizer, 1, gamma, last_epoch)


class MultiStepLR(LRScheduler):
    def __init__(
        self, optimizer: Optimizer, milestones: Sequence[int], gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.milestones, self.gamma = list(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _change(self) -> float:
        return self.gamma ** list(self.milestones).count(self.last_epoch)


class LinearLR(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, step: int) -> float:
        return self.start_factor + (self.end_factor - self.start_factor) * min(step / self.total_iters, 1)

    def _change(self) -> float:
        now, before = self._factor(self.last_epoch), self._factor(self.last_epoch - 1) if self.last_epoch else 1.0
        return now / before if before else 1.0


class ConstantLR(LinearLR):
    def __init__(self, optimizer: Optimizer, factor: float = 1 / 3, total_iters: int = 5, last_epoch: int = -1) -> None:
        super().__init__(optimizer, factor, 1.0, total_iters, last_epoch)

    def _factor(self, step: int) -> float:
        return self.start_factor if step < self.total_iters else 1.0


def _wave(part: float) -> float:
    """From 1 down to 0, as the part goes from 0 to 1."""
    return (1 + math.cos(math.pi * part)) / 2


class CosineAnnealingLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1) -> None:
        self.T_max, self.eta_min, self._resumed = T_max, eta_min, last_epoch + 1
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        step, least, now = self.last_epoch, self.eta_min, _wave(self.last_epoch / self.T_max)
        if not step:
            return self._rates()
        if step == self._resumed or (step - 1) % (2 * self.T_max) == self.T_max:
            return [least + (rate - least) * now for rate in self.base_lrs]
        return [least + (rate - least) * now / _wave((step - 1) / self.T_max) for rate in self._rates()]


class CosineAnnealingWarmRestarts(LRScheduler):
    def __init__(
        self, optimizer: Optimizer, T_0: int, T_mult: int = 1, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_0, self.T_mult, self.eta_min = T_0, T_mult, eta_min
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        step, period = self.last_epoch, self.T_0
        while step >= period:
            step, period = step - period, period * self.T_mult
        return [self.eta_min + (rate - self.eta_min) * _wave(step / period) for rate in self.base_lrs]


class OneCycleLR(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: Any,
        total_steps: int | None = None,
        epochs: int = 0,
        steps_per_epoch: int = 0,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: float = 0.85,
        max_momentum: float = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
    ) -> None:
        self.total_steps, self.linear = total_steps or epochs * steps_per_epoch, anneal_strategy == "linear"
        self.top, self.momenta = pct_start * self.total_steps - 1, (max_momentum, base_momentum) * cycle_momentum
        for group, rate in zip(optimizer.param_groups, _for_each_group(max_lr, optimizer), strict=True):
            group.update(initial_lr=rate / div_factor, max_lr=rate, min_lr=rate / div_factor / final_div_factor)
        super().__init__(optimizer)

    def _between(self, first: float, top: float, last: float) -> float:
        rising = self.last_epoch <= self.top
        part = (
            self.last_epoch / self.top if rising else (self.last_epoch - self.top) / (self.total_steps - 1 - self.top)
        )
        start, end = (first, top) if rising else (top, last)
        return end + (start - end) * (1 - part if self.linear else _wave(part))

    def get_lr(self) -> list[float]:
        if self.last_epoch > self.total_steps:
            raise ValueError(f"Tried to step {self.last_epoch} times, but the total is {self.total_steps}")
        groups = self.optimizer.param_groups
        for group in groups if self.momenta else ():
            momentum = self._between(self.momenta[0], self.momenta[1], self.momenta[0])
            group.update({"betas": (momentum, group["betas"][1])} if "betas" in group else {"momentum": momentum})
        return [self._between(group["initial_lr"], group["max_lr"], group["min_lr"]) for group in groups]


class SequentialLR(LRScheduler):
    def __init__(self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int]) -> None:
        if len(schedulers) != len(milestones) + 1:
            raise ValueError("SequentialLR needs one more scheduler than it has milestones.")
        self._schedulers, self._milestones = list(schedulers), [0, *milestones]
        super().__init__(optimizer)

    def get_lr(self) -> list[float]:
        current = self._schedulers[bisect.bisect_right(self._milestones, self.last_epoch) - 1]
        if self.last_epoch in self._milestones:
            current.last_epoch = -1
            self._set(self.base_lrs)
        current.step()
        return current.get_last_lr()


class ReduceLROnPlateau(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: Any = 0,
        eps: float = 1e-8,
    ) -> None:
        self.optimizer, self.sign, self.factor, self.patience = optimizer, {"min": 1, "max": -1}[mode], factor, patience
        self.threshold, self.relative, self.cooldown, self.eps = threshold, threshold_mode == "rel", cooldown, eps
        self.min_lrs, self.best = _for_each_group(min_lr, optimizer), self.sign * math.inf
        self.last_epoch = self.num_bad_epochs = self.cooldown_counter = 0
        self._set(self._rates())

    def step(self, metrics: Any) -> None:  # type: ignore[override]
        margin = self.sign * self.threshold
        better = self.sign * float(metrics) < self.sign * (
            self.best * (1 - margin) if self.relative else self.best - margin
        )
        self.best, self.last_epoch = float(metrics) if better else self.best, self.last_epoch + 1
        self.num_bad_epochs = 0 if better or self.cooldown_counter else self.num_bad_epochs + 1
        self.cooldown_counter, rates = max(self.cooldown_counter - 1, 0), self._rates()
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            lower = [max(rate * self.factor, least) for rate, least in zip(rates, self.min_lrs, strict=True)]
            rates = [new if old - new > self.eps else old for old, new in zip(rates, lower, strict=True)]
        self._set(rates)
