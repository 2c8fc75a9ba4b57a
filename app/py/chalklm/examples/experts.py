"""A mixture of experts (Shazeer and others, 2017): each block has several MLPs, and a router picks two for each token.

Here every expert works on every token, and those that were not picked are multiplied by 0. Large models skip them.
"""

from chalklm.models import GPT, GPTConfig, Module, Parameter
from chalklm.models.gpt import MLP, Block
from chalklm.ops import Tensor, one_hot, softmax, topk

EXPERTS, PICKED = 4, 2


class Experts(Module):
    def __init__(self, config: GPTConfig) -> None:
        self.router = Parameter(config.width, EXPERTS, std=0.1, role="head")
        self.experts = [MLP(config) for _ in range(EXPERTS)]

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        probabilities = softmax(x @ self.router)  # (batch, time, experts)
        picked = one_hot(topk(probabilities, PICKED)[1], EXPERTS).sum(-2)  # 1 for each expert that is picked
        # 1 if every expert gets an equal share of the tokens, and more if not. train.py adds it to the loss.
        self.imbalance = EXPERTS * (picked.mean((0, 1)) / PICKED * probabilities.mean((0, 1))).sum()
        gates = picked * probabilities
        first, *rest = (gates[..., n : n + 1] * expert(x) for n, expert in enumerate(self.experts))
        return sum(rest, first)


class ExpertBlock(Block):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.mlp = Experts(config)


class ExpertGPT(GPT):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.blocks = [ExpertBlock(config) for _ in range(config.layers)]
