"""A GPT: it reads tokens, and at each position gives a logit, or score, to every token that could come next.

Shapes are in the margin. Nothing here computes: the lines are recorded once, then replayed for every step.
"""

from chalklm.models import ACTIVATIONS, GPTConfig, LanguageModel, Module, Parameter
from chalklm.ops import Tensor, causal_attention, dropout, layer_norm, rms_norm, rope, split, tanh


class Linear(Module):
    """Each output is a weighted sum of the inputs."""

    def __init__(self, config: GPTConfig, inputs: int, outputs: int, *, writes_back: bool = False) -> None:
        if config.start == "quiet":
            std = 0.0 if writes_back else inputs**-0.5
        else:
            std = 0.02 / (2 * config.layers) ** 0.5 if writes_back else 0.02
        self.weight = Parameter(inputs, outputs, std=std)
        self.bias = Parameter(outputs) if config.bias else None

    def forward(self, x: Tensor) -> Tensor:  # (..., inputs)
        y = x @ self.weight  # (..., outputs)
        return y if self.bias is None else y + self.bias


class Norm(Module):
    """Brings each token's numbers to a standard size, which keeps learning steady."""

    def __init__(self, config: GPTConfig) -> None:
        self.config = config
        self.gain = Parameter(config.width, value=1.0) if config.norm_gain else None
        self.bias = Parameter(config.width) if config.bias else None

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        norm = layer_norm if self.config.norm == "layer" else rms_norm
        x = norm(x, self.config.norm_epsilon)
        if self.gain is not None:
            x = x * self.gain
        return x if self.bias is None else x + self.bias


class Attention(Module):
    """Each token asks a question (query), finds earlier tokens that match (key), and takes what they offer (value)."""

    def __init__(self, config: GPTConfig) -> None:
        self.config = config
        self.qkv = Linear(config, config.width, 3 * config.width)
        self.out = Linear(config, config.width, config.width, writes_back=True)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        config = self.config
        batch, time, width = x.shape
        # Several heads ask at once, each with its own share of the numbers.
        q, k, v = (part.reshape(batch, time, config.heads, -1) for part in split(self.qkv(x), 3))
        if config.position == "rope":  # turn them by position, so that a match depends on distance
            q, k = rope(q), rope(k)
        if config.qk_norm:
            q, k = rms_norm(q, config.norm_epsilon), rms_norm(k, config.norm_epsilon)
        mixed = causal_attention(q, k, v, config.dropout)  # (batch, time, heads, head size)
        return dropout(self.out(mixed.reshape(batch, time, width)), config.dropout)


class MLP(Module):
    """Each token, alone, is tested for many patterns; the ones found add what they know."""

    def __init__(self, config: GPTConfig) -> None:
        self.config = config
        self.up = Linear(config, config.width, config.mlp_factor * config.width)
        self.down = Linear(config, config.mlp_factor * config.width, config.width, writes_back=True)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        activation = ACTIVATIONS[self.config.activation]  # such as relu2 or gelu, from chalklm.ops
        found = activation(self.up(x))  # (batch, time, mlp_factor * width)
        return dropout(self.down(found), self.config.dropout)


class Block(Module):
    """Tokens share what they know (attention), then each thinks alone (MLP)."""

    def __init__(self, config: GPTConfig) -> None:
        self.attention_norm = Norm(config)
        self.attention = Attention(config)
        self.mlp_norm = Norm(config)
        self.mlp = MLP(config)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        x = x + self.attention(self.attention_norm(x))
        return x + self.mlp(self.mlp_norm(x))


class GPT(LanguageModel):
    """Look up each token, refine it block by block, then score what comes next."""

    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        vocabulary, width = config.vocab_size, config.width
        self.embedding = Parameter(vocabulary, width, std=0.02, role="embedding")
        learned = config.position == "learned"
        self.positions = Parameter(config.context, width, std=0.02, role="embedding") if learned else None
        self.blocks: list[Module] = [Block(config) for _ in range(config.layers)]
        self.final_norm = Norm(config)
        head_std = 0.002 if config.start == "quiet" else 0.02
        self.head = None if config.tied else Parameter(vocabulary, width, std=head_std, role="head")

    def forward(self, ids: Tensor) -> Tensor:  # (batch, time)
        config = self.config
        batch, time = ids.shape
        x = self.embedding[ids]  # (batch, time, width)
        if self.positions is not None:
            x = x + self.positions[:time]
        if config.embedding_norm:
            x = rms_norm(x, config.norm_epsilon)
        x = dropout(x, config.dropout)
        for block in self.blocks:
            # With layer drop, some texts skip the block in training.
            x = x + dropout(block(x) - x, config.layer_drop, (batch, 1, 1)) if config.layer_drop else block(x)
        head = self.embedding if self.head is None else self.head
        logits = self.final_norm(x) @ head.T  # (batch, time, vocabulary)
        return config.soft_cap * tanh(logits / config.soft_cap) if config.soft_cap else logits
