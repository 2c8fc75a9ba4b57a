"""ChalkLM's GPT, in plain PyTorch. It reads tokens, and at each position gives a logit to every possible next one.

    from model import load
    logits = load()(torch.tensor([[20, 21, 22]]))

It needs: pip install torch safetensors
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu2": lambda x: F.relu(x).square(),
    "relu": F.relu,
    "gelu": lambda x: F.gelu(x, approximate="tanh"),
    "gelu_exact": F.gelu,
}


@dataclass
class Config:
    vocab_size: int
    context: int  # how many tokens the model sees at once
    layers: int
    heads: int
    width: int  # numbers that describe one token
    mlp_factor: int  # how much wider the MLP is inside
    position: str  # "rope", "learned" or "none"
    activation: str  # a name in ACTIVATIONS
    norm: str  # "rms" or "layer"
    norm_gain: bool
    norm_epsilon: float
    bias: bool
    qk_norm: bool  # norm each head's queries and keys
    embedding_norm: bool
    tied: bool  # the embedding table also scores the next token
    soft_cap: float  # if not 0, logits bend to stay within this of zero
    dropout: float
    layer_drop: float  # the chance that a text skips a block in training
    start: str  # "classic", or "quiet": every block starts by adding nothing


def linear(config: Config, inputs: int, outputs: int, writes_back: bool = False) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=config.bias)
    if config.start == "quiet":
        std = 0.0 if writes_back else inputs**-0.5
    else:
        std = 0.02 / (2 * config.layers) ** 0.5 if writes_back else 0.02
    nn.init.normal_(layer.weight, std=std)
    if config.bias:
        nn.init.zeros_(layer.bias)
    return layer


def rms_norm(x: Tensor, config: Config) -> Tensor:
    return F.rms_norm(x, x.shape[-1:], eps=config.norm_epsilon)


def rope(x: Tensor) -> Tensor:  # (batch, heads, time, head size)
    """Turns each pair of neighbouring numbers by an angle that grows with position. An odd last number stays."""
    time, even = x.shape[2], x.shape[3] // 2 * 2
    speeds = 10000.0 ** (-torch.arange(0, even, 2, device=x.device) / max(even, 1))
    angles = torch.arange(time, device=x.device)[:, None] * speeds  # (time, pairs)
    a, b, cos, sin = x[..., 0:even:2], x[..., 1:even:2], angles.cos(), angles.sin()
    turned = torch.stack([a * cos - b * sin, a * sin + b * cos], dim=-1).flatten(-2)
    return torch.cat([turned, x[..., even:]], dim=-1).to(x.dtype)


class Norm(nn.Module):
    """Brings each token's numbers to a standard size, which keeps learning steady."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.gain = nn.Parameter(torch.ones(config.width)) if config.norm_gain else None
        self.bias = nn.Parameter(torch.zeros(config.width)) if config.bias else None

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        config = self.config
        x = F.layer_norm(x, x.shape[-1:], eps=config.norm_epsilon) if config.norm == "layer" else rms_norm(x, config)
        if self.gain is not None:
            x = x * self.gain
        return x if self.bias is None else x + self.bias


class Attention(nn.Module):
    """Each token asks a question (query), finds earlier tokens that match (key), and takes what they offer (value)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.qkv = linear(config, config.width, 3 * config.width)
        self.out = linear(config, config.width, config.width, writes_back=True)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        config, (batch, time, width) = self.config, x.shape
        q, k, v = (part.view(batch, time, config.heads, -1).transpose(1, 2) for part in self.qkv(x).split(width, -1))
        if config.position == "rope":
            q, k = rope(q), rope(k)
        if config.qk_norm:
            q, k = rms_norm(q, config), rms_norm(k, config)
        dropout = config.dropout if self.training else 0.0
        mixed = F.scaled_dot_product_attention(q, k, v, dropout_p=dropout, is_causal=True)
        return F.dropout(self.out(mixed.transpose(1, 2).reshape(batch, time, width)), dropout)


class MLP(nn.Module):
    """Each token, alone, is tested for many patterns; the ones found add what they know."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.up = linear(config, config.width, config.mlp_factor * config.width)
        self.down = linear(config, config.mlp_factor * config.width, config.width, writes_back=True)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        x = self.up(x)
        found = ACTIVATIONS[self.config.activation](x)
        return F.dropout(self.down(found), self.config.dropout, self.training)


class Block(nn.Module):
    """Tokens share what they know (attention), then each thinks alone (MLP)."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.attention_norm = Norm(config)
        self.attention = Attention(config)
        self.mlp_norm = Norm(config)
        self.mlp = MLP(config)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        x = x + self.attention(self.attention_norm(x))
        return x + self.mlp(self.mlp_norm(x))


class GPT(nn.Module):
    """Look up each token, refine it block by block, then score what comes next."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.vocab_size, config.width)
        self.positions = nn.Embedding(config.context, config.width) if config.position == "learned" else None
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.final_norm = Norm(config)
        self.head = None if config.tied else nn.Linear(config.width, config.vocab_size, bias=False)
        for table in (self.embedding, self.positions, self.head):
            if table is not None:
                nn.init.normal_(table.weight, std=0.002 if table is self.head and config.start == "quiet" else 0.02)

    def forward(self, ids: Tensor) -> Tensor:  # (batch, time)
        config, (batch, time) = self.config, ids.shape
        x = self.embedding(ids)  # (batch, time, width)
        if self.positions is not None:
            x = x + self.positions.weight[:time]
        if config.embedding_norm:
            x = rms_norm(x, config)
        x = F.dropout(x, config.dropout, self.training)
        for block in self.blocks:
            if config.layer_drop and self.training:  # some texts skip the block
                x = x + F.dropout(x.new_ones(batch, 1, 1), config.layer_drop) * (block(x) - x)
            else:
                x = block(x)
        head = self.embedding if self.head is None else self.head
        logits = F.linear(self.final_norm(x), head.weight)  # (batch, time, vocabulary)
        return config.soft_cap * torch.tanh(logits / config.soft_cap) if config.soft_cap else logits


def load(weights: str | None = "model.safetensors") -> GPT:
    """From the files beside this one. With None, its weights are fresh."""
    from safetensors.torch import load_file

    folder = Path(__file__).parent
    model = GPT(Config(**json.loads((folder / "config.json").read_bytes())))
    if weights:
        model.load_state_dict(load_file(folder / weights))
    return model.eval()
