"""A GPT with a gated MLP (SwiGLU; Shazeer, 2020): one set of neurons decides how much of another gets through.

The gate is a third matrix, so the model has more parameters. Does it still win if you make `inner` smaller?
"""

from chalklm.models import GPT, GPTConfig
from chalklm.models.gpt import MLP, Block, Linear
from chalklm.ops import Tensor, dropout, sigmoid


class GatedMLP(MLP):
    def __init__(self, config: GPTConfig) -> None:
        self.config = config
        inner = config.mlp_factor * config.width
        self.gate = Linear(config, config.width, inner)
        self.up = Linear(config, config.width, inner)
        self.down = Linear(config, inner, config.width, writes_back=True)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        gate = self.gate(x)  # (batch, time, inner)
        found = gate * sigmoid(gate) * self.up(x)
        return dropout(self.down(found), self.config.dropout)


class GatedBlock(Block):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.mlp = GatedMLP(config)


class GatedGPT(GPT):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.blocks = [GatedBlock(config) for _ in range(config.layers)]
