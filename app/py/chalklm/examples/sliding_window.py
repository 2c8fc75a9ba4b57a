"""A GPT whose attention sees only the last few tokens. The attention is written out, so every step can be changed.

Each layer reaches WINDOW - 1 tokens further back. How small can the window be before the loss suffers?
"""

from chalklm.models import GPT, GPTConfig
from chalklm.models.gpt import Attention, Block
from chalklm.ops import Tensor, arange, rms_norm, rope, softmax, split, where

WINDOW = 8


class WindowAttention(Attention):
    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        batch, time, width = x.shape
        q, k, v = (part.reshape(batch, time, self.config.heads, -1) for part in split(self.qkv(x), 3))
        q, k = rms_norm(rope(q)), rms_norm(rope(k))
        q, k, v = (part.transpose(1, 2) for part in (q, k, v))  # (batch, heads, time, head size)
        scores = q @ k.T / q.shape[-1] ** 0.5  # (batch, heads, time, time)
        distance = arange(time)[:, None] - arange(time)  # how far back each key lies from each query
        visible = (distance >= 0) * (distance < WINDOW)
        mixed = softmax(where(visible, scores, -1e4)) @ v  # (batch, heads, time, head size)
        return self.out(mixed.transpose(1, 2).reshape(batch, time, width))


class WindowBlock(Block):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.attention = WindowAttention(config)


class WindowGPT(GPT):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.blocks = [WindowBlock(config) for _ in range(config.layers)]
