"""The options of a GPT."""

from dataclasses import dataclass
from typing import Literal

from chalklm.checks import check_fields
from chalklm.errors import ChalkError


@dataclass(frozen=True)
class GPTConfig:
    vocab_size: int
    context: int = 128  # how many tokens the model sees at once
    layers: int = 4
    heads: int = 4
    width: int = 192  # numbers that describe one token
    mlp_factor: int = 4  # how much wider the MLP is inside
    position: Literal["rope", "learned", "none"] = "rope"
    activation: Literal["relu2", "gelu"] = "relu2"
    norm: Literal["rms", "layer"] = "rms"
    norm_gain: bool = False
    norm_epsilon: float = 1e-8
    bias: bool = False
    qk_norm: bool = True  # norm each head's queries and keys
    embedding_norm: bool = False
    tied: bool = True  # the embedding table also scores the next token
    soft_cap: float = 0.0  # if not 0, logits bend to stay within this of zero
    dropout: float = 0.0
    layer_drop: float = 0.0  # the chance that a text skips a block in training
    start: Literal["classic", "quiet"] = "classic"  # "quiet": every block starts by adding nothing

    def __post_init__(self) -> None:
        check_fields(
            self,
            vocab_size=(1, 2**20),
            context=(1, 2**15),
            layers=(0, 128),
            heads=(1, 256),
            width=(1, 2**14),
            mlp_factor=(1, 64),
            norm_epsilon=(1e-12, 1),
            soft_cap=(0, 1e4),
            dropout=(0, 0.95),
            layer_drop=(0, 0.95),
        )
        if self.width % self.heads:
            nearest = max(round(self.width / self.heads), 1) * self.heads
            raise ChalkError(
                f"A width of {self.width} cannot be shared equally among {self.heads} heads. "
                f"Use a width of {nearest}, or a number of heads that divides {self.width}."
            )
