"""The peer's architectures and our default one, in PyTorch: the baseline for speed and the reference for arithmetic."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.sizes import Size

Architecture = Literal["v1", "v1-learned", "v2", "default"]
CLASSIC = ("v1", "v1-learned")


def epsilon_of(architecture: Architecture) -> float:
    return 1e-6 if architecture == "default" else 1e-8


def rope_turns(context: int, head_size: int) -> Tensor:
    """The cosine and sine that turn each pair at each position: (time, head size / 2, 2)."""
    speeds = 10000.0 ** (-torch.arange(0, head_size, 2, dtype=torch.float64) / head_size)
    return torch.view_as_real(torch.exp(1j * torch.outer(torch.arange(context), speeds))).float()


def rope(x: Tensor, turns: Tensor) -> Tensor:
    """Turns adjacent pairs. As a complex product this is one kernel each way, but the compiler fuses only real ones."""
    pairs = torch.unflatten(x, -1, (-1, 2))
    if torch.compiler.is_compiling():
        (a, b), (cos, sin) = pairs.unbind(-1), turns.unbind(-1)
        return torch.stack([a * cos - b * sin, a * sin + b * cos], -1).flatten(-2).to(x.dtype)
    return (
        torch.view_as_real(torch.view_as_complex(pairs.float()) * torch.view_as_complex(turns)).flatten(-2).to(x.dtype)
    )


class Block(nn.Module):
    """Attention, then an MLP, each behind a norm."""

    def __init__(self, size: Size, architecture: Architecture) -> None:
        super().__init__()
        self.heads, self.architecture = size.heads, architecture
        self.attention_norm = nn.RMSNorm(size.width, epsilon_of(architecture), architecture in CLASSIC)
        self.qkv = nn.Linear(size.width, 3 * size.width, bias=False)
        self.attention_out = nn.Linear(size.width, size.width, bias=False)
        self.mlp_norm = nn.RMSNorm(size.width, epsilon_of(architecture), architecture in CLASSIC)
        self.hidden = nn.Linear(size.width, 4 * size.width, bias=False)
        self.mlp_out = nn.Linear(4 * size.width, size.width, bias=False)
        self.experts: nn.Module | None = None  # in the place of the MLP

    def attend(self, x: Tensor, turns: Tensor) -> Tensor:
        """Causal attention over (batch, time, width)."""
        q, k, v = self.qkv(x).unflatten(-1, (3, self.heads, -1)).unbind(2)  # (b, t, heads, size)
        if self.architecture != "v1-learned":
            q, k = rope(q, turns), rope(k, turns)
        if self.architecture not in CLASSIC:
            q, k = (functional.rms_norm(y, (y.shape[-1],), eps=epsilon_of(self.architecture)) for y in (q, k))
        mixed = functional.scaled_dot_product_attention(
            q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2), is_causal=True
        )
        return mixed.transpose(1, 2).flatten(2)

    def forward(self, x: Tensor, turns: Tensor) -> Tensor:
        """(batch, time, width) to the same."""
        x = x + self.attention_out(self.attend(self.attention_norm(x), turns))
        return torch.add(x, (self.experts or self._mlp)(self.mlp_norm(x)))

    def _mlp(self, x: Tensor) -> Tensor:
        hidden = self.hidden(x)
        hidden = functional.gelu(hidden, approximate="tanh") if self.architecture in CLASSIC else hidden.relu().square()
        result: Tensor = self.mlp_out(hidden)
        return result


class GPT(nn.Module):
    """Windows of context + 1 ids in, their mean loss out."""

    turns: Tensor

    def __init__(self, size: Size, architecture: Architecture) -> None:
        super().__init__()
        self.embedding = nn.Embedding(size.vocab_size, size.width)
        learned = architecture == "v1-learned"
        self.positions = nn.Embedding(size.context, size.width) if learned else None
        self.blocks = nn.ModuleList(Block(size, architecture) for _ in range(size.layers))
        self.final_norm = nn.RMSNorm(size.width, epsilon_of(architecture), architecture in CLASSIC)
        self.head = nn.Embedding(size.vocab_size, size.width) if architecture == "default" else None
        turns = rope_turns(size.context, size.width // size.heads)[:, None]  # shared by the heads
        self.register_buffer("turns", turns, persistent=False)
        for weight in self.parameters():
            if weight.ndim == 2:
                nn.init.normal_(weight, std=0.02)

    def logits(self, ids: Tensor) -> Tensor:
        """(batch, time) to (batch, time, vocabulary)."""
        x = self.embedding(ids)
        if self.positions is not None:
            x = x + self.positions.weight
        if self.head is not None:
            x = self.final_norm(x)  # the default recipe norms its embedding too
        for block in self.blocks:
            x = block(x, self.turns[: ids.shape[1]])
        return functional.linear(self.final_norm(x), (self.head or self.embedding).weight)

    def forward(self, windows: Tensor) -> Tensor:
        """(batch, context + 1) to a scalar."""
        return functional.cross_entropy(self.logits(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten())
