"""A Llama: the GPT of gpt.py as most chat models now have it. SmolLM2, Qwen2 and Qwen3 are built this way too.

Heads share their keys and values, and the MLP has a gate. Shapes are in the margin.
"""

from chalklm.models import GPTConfig, LanguageModel, Module, Parameter, rope_frequencies
from chalklm.ops import Tensor, causal_attention, dropout, rms_norm, rope, silu


class Linear(Module):
    """Each output is a weighted sum of the inputs."""

    def __init__(
        self, config: GPTConfig, inputs: int, outputs: int, *, bias: bool = False, writes_back: bool = False
    ) -> None:
        if config.start == "quiet":
            std = 0.0 if writes_back else inputs**-0.5
        else:
            std = 0.02 / (2 * config.layers) ** 0.5 if writes_back else 0.02
        self.weight = Parameter(inputs, outputs, std=std)
        self.bias = Parameter(outputs) if bias or config.bias else None

    def forward(self, x: Tensor) -> Tensor:  # (..., inputs)
        y = x @ self.weight  # (..., outputs)
        return y if self.bias is None else y + self.bias


class Norm(Module):
    """Brings numbers to a standard size, which keeps learning steady, then scales each by a gain that it learns."""

    def __init__(self, config: GPTConfig, size: int) -> None:
        self.config = config
        self.gain = Parameter(size, value=1.0)

    def forward(self, x: Tensor) -> Tensor:  # (..., size)
        return rms_norm(x, self.config.norm_epsilon) * self.gain


class Attention(Module):
    """Each token asks a question (query), finds earlier tokens that match (key), and takes what they offer (value)."""

    def __init__(self, config: GPTConfig) -> None:
        self.config = config
        width, size = config.width, config.head_width
        self.query = Linear(config, width, config.heads * size, bias=config.qkv_bias)
        # A group of heads shares one key and one value, so there is less to remember of each earlier token.
        self.key = Linear(config, width, config.kv_count * size, bias=config.qkv_bias)
        self.value = Linear(config, width, config.kv_count * size, bias=config.qkv_bias)
        self.query_norm = Norm(config, size) if config.qk_norm else None
        self.key_norm = Norm(config, size) if config.qk_norm else None
        self.out = Linear(config, config.heads * size, width, writes_back=True)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        config = self.config
        batch, time, _ = x.shape
        q = self.query(x).reshape(batch, time, config.heads, -1)  # (batch, time, heads, head size)
        k = self.key(x).reshape(batch, time, config.kv_count, -1)  # (batch, time, groups, head size)
        v = self.value(x).reshape(batch, time, config.kv_count, -1)
        if self.query_norm is not None and self.key_norm is not None:
            q, k = self.query_norm(q), self.key_norm(k)
        # Turn them by position, so that a match depends on distance.
        frequencies = rope_frequencies(config)
        q, k = (rope(part, frequencies=frequencies, scale=config.rope_gain, halves=True) for part in (q, k))
        mixed = causal_attention(q, k, v, config.dropout)  # (batch, time, heads, head size)
        return dropout(self.out(mixed.reshape(batch, time, -1)), config.dropout)


class MLP(Module):
    """Each token, alone, is tested for many patterns; a gate decides how much of each gets through."""

    def __init__(self, config: GPTConfig) -> None:
        self.config = config
        self.gate = Linear(config, config.width, config.inner_width)
        self.up = Linear(config, config.width, config.inner_width)
        self.down = Linear(config, config.inner_width, config.width, writes_back=True)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        found = silu(self.gate(x)) * self.up(x)  # (batch, time, inner width)
        return dropout(self.down(found), self.config.dropout)


class Block(Module):
    """Tokens share what they know (attention), then each thinks alone (MLP)."""

    def __init__(self, config: GPTConfig) -> None:
        self.attention_norm = Norm(config, config.width)
        self.attention = Attention(config)
        self.mlp_norm = Norm(config, config.width)
        self.mlp = MLP(config)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        x = x + self.attention(self.attention_norm(x))
        return x + self.mlp(self.mlp_norm(x))


class Llama(LanguageModel):
    """Look up each token, refine it block by block, then score what comes next."""

    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        vocabulary, width = config.vocab_size, config.width
        self.embedding = Parameter(vocabulary, width, std=0.02, role="embedding")
        self.blocks: list[Module] = [Block(config) for _ in range(config.layers)]
        self.final_norm = Norm(config, width)
        self.head = None if config.tied else Parameter(vocabulary, width, std=0.02, role="head")

    def forward(self, ids: Tensor) -> Tensor:  # (batch, time)
        x = dropout(self.embedding[ids], self.config.dropout)  # (batch, time, width)
        for block in self.blocks:
            x = block(x)
        head = self.embedding if self.head is None else self.head
        return self.final_norm(x) @ head.T  # (batch, time, vocabulary)
