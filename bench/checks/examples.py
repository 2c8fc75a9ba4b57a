"""What each example changes, as the same few lines of PyTorch."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.checks.trajectories import STEPS
from bench.pytorch.model import GPT


class Plain:
    """Each hook is as in the original loop."""

    def __init__(self, model: GPT) -> None:
        self.model = model

    def rate_factor(self, step: int) -> float:
        return 1.0

    def batch(self, windows: Tensor, step: int) -> Tensor:
        return windows

    def loss(self, windows: Tensor) -> Tensor:
        loss: Tensor = self.model(windows)
        return loss

    def penalty(self) -> Tensor | float:
        return 0.0

    def after(self, step: int) -> None: ...

    def probabilities(self, logits: Tensor, temperature: float) -> Tensor:
        return (logits / temperature).softmax(-1)


class ZLoss(Plain):
    def loss(self, windows: Tensor) -> Tensor:
        return super().loss(windows) + 0.01 * self.model.logits(windows[:, :-1]).logsumexp(-1).square().mean()


class CosineSchedule(Plain):
    def rate_factor(self, step: int) -> float:
        optimiser = torch.optim.SGD([torch.zeros(1)], 1.0)
        scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
        for _ in range(step):
            optimiser.step()
            scheduler.step()
        return float(scheduler.get_last_lr()[0])


class Curriculum(Plain):
    def batch(self, windows: Tensor, step: int) -> Tensor:
        context = windows.shape[1] - 1
        return windows[:, : 1 + (context // 4 if step < STEPS / 4 else context // 2 if step < STEPS / 2 else context)]


class WeightAverage(Plain):
    def after(self, step: int) -> None:
        if not step:
            self.average = torch.optim.swa_utils.AveragedModel(self.model)
        self.average.update_parameters(self.model)
        if step == STEPS - 1:
            self.model.load_state_dict(self.average.module.state_dict())


class MinP(Plain):
    def probabilities(self, logits: Tensor, temperature: float) -> Tensor:
        scaled = logits / temperature
        return scaled.masked_fill(scaled < scaled.max() + math.log(0.1), -math.inf).softmax(-1)


class _Expert(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(width, 4 * width, bias=False), nn.Linear(4 * width, width, bias=False)


class _Experts(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.router, self.experts = nn.Parameter(torch.empty(4, width)), nn.ModuleList(_Expert(width) for _ in range(4))

    def forward(self, x: Tensor) -> Tensor:
        probabilities = functional.linear(x, self.router).softmax(-1)
        gates, ids = probabilities.topk(2)
        self.imbalance = 4 * (ids.flatten().bincount(minlength=4) / ids.numel()) @ probabilities.mean((0, 1))
        experts: Any = self.experts
        results = torch.stack([expert.down(expert.up(x).relu().square()) for expert in experts], -2)
        return (gates[..., None] * results.take_along_dim(ids[..., None], -2)).sum(-2)


class Experts(Plain):
    def __init__(self, model: GPT) -> None:
        super().__init__(model)
        self.layers = [_Experts(model.embedding.embedding_dim) for _ in model.blocks]
        for block, layer in zip(model.blocks, self.layers, strict=True):
            del block.hidden, block.mlp_out
            block.experts = layer

    def penalty(self) -> Tensor:
        return 0.01 * torch.stack([layer.imbalance for layer in self.layers]).mean()


class _BatchNorm(nn.BatchNorm1d):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(0, 1)).view_as(x)


class BatchNorm(Plain):
    def __init__(self, model: GPT) -> None:
        super().__init__(model)
        for block in model.blocks:
            block.mlp_norm = _BatchNorm(model.embedding.embedding_dim, affine=False)


IN_PYTORCH: dict[str | None, type[Plain]] = {
    None: Plain,
    "z_loss": ZLoss,
    "cosine_schedule": CosineSchedule,
    "curriculum": Curriculum,
    "weight_average": WeightAverage,
    "min_p": MinP,
    "experts": Experts,
    "batch_norm": BatchNorm,
}
