"""A GPT that is not told where its tokens stand: queries and keys are not turned by position.

With one layer it sees the earlier tokens as a bag, in no order. With more, it can work some of the order out.
"""

from chalklm.models import GPT, GPTConfig
from chalklm.models.gpt import Attention, Block
from chalklm.ops import Tensor, causal_attention, rms_norm, split


class UnorderedAttention(Attention):
    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        batch, time, width = x.shape
        q, k, v = (part.reshape(batch, time, self.config.heads, -1) for part in split(self.qkv(x), 3))
        mixed = causal_attention(rms_norm(q), rms_norm(k), v)  # the original has rope(q) and rope(k)
        return self.out(mixed.reshape(batch, time, width))


class UnorderedBlock(Block):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.attention = UnorderedAttention(config)


class NoPositions(GPT):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.positions = None  # nor is there a table of them
        self.blocks = [UnorderedBlock(config) for _ in range(config.layers)]
