"""The peer's architectures in PyTorch: the baseline for speed and the reference for arithmetic."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.sizes import Size

Architecture = Literal["v1", "v1-learned", "v2"]
NORM_EPSILON = 1e-8


def rope_turns(context: int, head_size: int) -> Tensor:
    """The unit complex number that turns each pair at each position: (time, head size / 2)."""
    speeds = 10000.0 ** (-torch.arange(0, head_size, 2, dtype=torch.float64) / head_size)
    return torch.exp(1j * torch.outer(torch.arange(context), speeds)).to(torch.complex64)


def rope(x: Tensor, turns: Tensor) -> Tensor:
    """Turns adjacent pairs. As a complex product this is one kernel each way."""
    return torch.view_as_real(torch.view_as_complex(torch.unflatten(x, -1, (-1, 2))) * turns).flatten(-2)


class Block(nn.Module):
    """Attention, then an MLP, each behind a norm."""

    def __init__(self, size: Size, architecture: Architecture) -> None:
        super().__init__()
        self.heads, self.architecture = size.heads, architecture
        self.attention_norm = nn.RMSNorm(size.width, NORM_EPSILON, architecture != "v2")
        self.qkv = nn.Linear(size.width, 3 * size.width, bias=False)
        self.attention_out = nn.Linear(size.width, size.width, bias=False)
        self.mlp_norm = nn.RMSNorm(size.width, NORM_EPSILON, architecture != "v2")
        self.hidden = nn.Linear(size.width, 4 * size.width, bias=False)
        self.mlp_out = nn.Linear(4 * size.width, size.width, bias=False)

    def attend(self, x: Tensor, turns: Tensor) -> Tensor:
        """Causal attention over (batch, time, width)."""
        q, k, v = self.qkv(x).unflatten(-1, (3, self.heads, -1)).unbind(2)  # (b, t, heads, size)
        if self.architecture != "v1-learned":
            q, k = rope(q, turns), rope(k, turns)
        if self.architecture == "v2":
            q, k = (functional.rms_norm(y, (y.shape[-1],), eps=NORM_EPSILON) for y in (q, k))
        mixed = functional.scaled_dot_product_attention(
            q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2), is_causal=True
        )
        return mixed.transpose(1, 2).flatten(2)

    def forward(self, x: Tensor, turns: Tensor) -> Tensor:
        """(batch, time, width) to the same."""
        x = x + self.attention_out(self.attend(self.attention_norm(x), turns))
        hidden = self.hidden(self.mlp_norm(x))
        hidden = hidden.relu().square() if self.architecture == "v2" else functional.gelu(hidden, approximate="tanh")
        return torch.add(x, self.mlp_out(hidden))


class GPT(nn.Module):
    """Windows of context + 1 ids in, their mean loss out."""

    turns: Tensor

    def __init__(self, size: Size, architecture: Architecture) -> None:
        super().__init__()
        self.embedding = nn.Embedding(size.vocab_size, size.width)
        learned = architecture == "v1-learned"
        self.positions = nn.Embedding(size.context, size.width) if learned else None
        self.blocks = nn.ModuleList(Block(size, architecture) for _ in range(size.layers))
        self.final_norm = nn.RMSNorm(size.width, NORM_EPSILON, architecture != "v2")
        turns = rope_turns(size.context, size.width // size.heads)[:, None]  # shared by the heads
        self.register_buffer("turns", turns, persistent=False)
        for weight in self.parameters():
            if weight.ndim == 2:
                nn.init.normal_(weight, std=0.02)

    def forward(self, windows: Tensor) -> Tensor:
        """(batch, context + 1) to a scalar."""
        x = self.embedding(windows[:, :-1])
        if self.positions is not None:
            x = x + self.positions.weight
        for block in self.blocks:
            x = block(x, self.turns)
        logits = functional.linear(self.final_norm(x), self.embedding.weight)
        return functional.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())
