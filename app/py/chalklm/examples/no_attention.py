"""A GPT with no attention: each token thinks alone, and never learns what came before it.

However many layers it has, it cannot use earlier tokens. Compare its loss with the bigram model's.
"""

from chalklm.models import GPT, GPTConfig, Module
from chalklm.models.gpt import MLP, Norm
from chalklm.ops import Tensor


class Block(Module):
    def __init__(self, config: GPTConfig) -> None:
        self.mlp_norm = Norm(config)
        self.mlp = MLP(config)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        return x + self.mlp(self.mlp_norm(x))


class NoAttention(GPT):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.blocks = [Block(config) for _ in range(config.layers)]
