"""The model shapes that every contender is measured at."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Size:
    """A model's shape and its batch."""

    layers: int
    heads: int
    width: int
    context: int
    batch: int
    vocab_size: int


SIZES = {
    "micro": Size(1, 2, 16, 16, 2, 128),  # for trying a suite out on a software adapter
    "mini": Size(1, 2, 32, 16, 16, 128),
    "tiny": Size(2, 2, 64, 64, 16, 128),
    "small": Size(4, 4, 192, 128, 16, 200),
    "base": Size(6, 4, 256, 128, 32, 2000),
    "baby": Size(6, 6, 384, 256, 64, 128),
}

# The shape of HuggingFaceTB/SmolLM2-135M-Instruct, as its config.json gives it.
SMOLLM2: dict[str, Any] = {
    "model_type": "llama",
    "vocab_size": 49152,
    "max_position_embeddings": 8192,
    "num_hidden_layers": 30,
    "hidden_size": 576,
    "intermediate_size": 1536,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100000,
    "tie_word_embeddings": True,
}
