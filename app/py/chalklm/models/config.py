"""The options of a model, for gpt.py and llama.py alike."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from chalklm.checks import check_fields
from chalklm.errors import ChalkError
from chalklm.ops import Tensor, gelu, relu, relu2, silu

RANGES: dict[str, tuple[float, float]] = {
    "vocab_size": (1, 2**20),
    "context": (1, 2**15),
    "layers": (0, 128),
    "heads": (1, 256),
    "width": (1, 2**14),
    "mlp_factor": (1, 64),
    "norm_epsilon": (1e-12, 1),
    "soft_cap": (0, 1e4),
    "dropout": (0, 0.95),
    "layer_drop": (0, 0.95),
    "kv_heads": (1, 256),
    "head_size": (1, 2**14),
    "mlp_width": (1, 2**20),
    "rope_base": (2, 1e12),
    "rope_factor": (1, 1e4),
    "rope_context": (1, 2**24),
    "rope_slow": (1e-3, 1e4),
    "rope_fast": (1e-3, 1e4),
    "rope_gain": (1e-3, 1e3),
}
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu2": relu2,
    "gelu": gelu,
    "gelu_exact": lambda x: gelu(x, exact=True),
    "relu": relu,
    "silu": silu,
}
# What llama.py is, in the options of gpt.py. It has no other way.
LLAMA: dict[str, Any] = {
    "architecture": "llama",
    "position": "rope",
    "activation": "silu",
    "norm": "rms",
    "norm_gain": True,
    "embedding_norm": False,
    "soft_cap": 0.0,
    "layer_drop": 0.0,
}
LLAMA_ONLY: tuple[str, ...] = "kv_heads", "head_size", "mlp_width", "qkv_bias"
LLAMA_ONLY += "rope_base", "rope_scaling", "rope_factor", "rope_context", "rope_slow", "rope_fast", "rope_gain"


@dataclass(frozen=True)
class GPTConfig:
    vocab_size: int
    context: int = 128  # how many tokens the model sees at once
    layers: int = 4
    heads: int = 4
    width: int = 192  # numbers that describe one token
    mlp_factor: int = 4  # how much wider the MLP is inside
    position: Literal["rope", "learned", "none"] = "rope"
    activation: Literal["relu2", "gelu", "gelu_exact", "relu", "silu"] = "relu2"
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
    architecture: Literal["gpt", "llama"] = "gpt"  # the model's file. Only llama.py reads the options below
    kv_heads: int | None = None  # heads of keys and values, if the queries' heads share them
    head_size: int | None = None  # if not width / heads
    mlp_width: int | None = None  # if not mlp_factor * width
    qkv_bias: bool = False  # a bias for queries, keys and values, even without `bias`
    rope_base: float = 10000.0
    rope_scaling: Literal["none", "linear", "llama3", "yarn"] = "none"  # see frequencies.py for this and the rest
    rope_factor: float = 1.0
    rope_context: int = 8192
    rope_slow: float = 1.0
    rope_fast: float = 4.0
    rope_gain: float = 1.0

    def __post_init__(self) -> None:
        check_fields(self, **RANGES)
        if self.width % self.heads and self.head_size is None:
            nearest = max(round(self.width / self.heads), 1) * self.heads
            raise ChalkError(
                f"A width of {self.width} cannot be shared equally among {self.heads} heads. "
                f"Use a width of {nearest}, or a number of heads that divides {self.width}."
            )
        llama = self.architecture == "llama"
        for name, value in (LLAMA if llama else {name: getattr(GPTConfig, name) for name in LLAMA_ONLY}).items():
            if getattr(self, name) != value:
                raise ChalkError(
                    f"The setting {name} cannot be {getattr(self, name)} in the {self.architecture} architecture. "
                    f"Leave it at {value}, or choose another recipe."
                )
        if self.activation == "silu" and not llama:
            raise ChalkError(
                "Only the llama architecture has the activation silu. Choose another, or the llama recipe."
            )
        if self.heads % self.kv_count:
            raise ChalkError(f"The setting kv_heads must divide the {self.heads} heads, and {self.kv_count} does not.")
        if llama and self.head_width % 2:
            raise ChalkError(
                f"A Llama's heads need an even size, not {self.head_width}. Change the width or the heads."
            )
        if self.rope_slow >= self.rope_fast:
            raise ChalkError("The setting rope_fast must be larger than rope_slow.")

    @property
    def kv_count(self) -> int:
        return self.kv_heads or self.heads

    @property
    def head_width(self) -> int:
        return self.head_size or self.width // self.heads

    @property
    def inner_width(self) -> int:
        return self.mlp_width or self.mlp_factor * self.width

    def stored(self) -> dict[str, Any]:
        """A GPT is saved without the options of llama.py, so that the first release can still open it."""
        left_out = () if self.architecture == "llama" else ("architecture", *LLAMA_ONLY)
        return {name: value for name, value in asdict(self).items() if name not in left_out}
