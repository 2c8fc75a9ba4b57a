"""BatchNorm (Ioffe and Szegedy, 2015) before each MLP: a layer with state that the forward pass updates.

In training it uses the batch's own mean and variance. When the model writes there is no batch, so it keeps averages.
"""

from chalklm.models import GPT, GPTConfig, Module
from chalklm.models.gpt import Block
from chalklm.ops import State, Tensor, sqrt

MOMENTUM = 0.1


class BatchNorm(Module):
    def __init__(self, config: GPTConfig) -> None:
        self.mean, self.variance = State((config.width,)), State((config.width,), 1.0)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        if not self.training:
            return (x - self.mean) / sqrt(self.variance + 1e-5)
        mean, count = x.mean((0, 1)), x.shape[0] * x.shape[1]
        variance = ((x - mean) ** 2).mean((0, 1))
        self.mean.assign(self.mean + MOMENTUM * (mean - self.mean))
        self.variance.assign(self.variance + MOMENTUM * (variance * count / max(count - 1, 1) - self.variance))
        return (x - mean) / sqrt(variance + 1e-5)


class NormedBlock(Block):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.mlp_norm = BatchNorm(config)


class NormedGPT(GPT):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.blocks = [NormedBlock(config) for _ in range(config.layers)]
