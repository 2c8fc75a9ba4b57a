"""The names and records in the files of @genai-fi/nanogpt."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from chalklm.tokenisers.specials import SPECIALS, UNKNOWN

META, VERSION = "meta.json", 2
V1, V2 = "GenAI_NanoGPT_v1", "GenAI_NanoGPT_v2"
ARCHITECTURES: dict[str, dict[str, Any]] = {
    V2: {"norm_gain": False, "activation": "relu2", "qk_norm": True},
    V1: {"norm_gain": True, "activation": "gelu", "qk_norm": False},
}
_NAMES = {
    "embedding": "token_embedding",
    "final_norm.gain": "final_rms_norm",
    "attention_norm.gain": "rms1",
    "attention.qkv.weight": "cAttn",
    "attention.out.weight": "cProj",
    "mlp_norm.gain": "rms2",
    "mlp.up.weight": "mlpHidden",
    "mlp.down.weight": "mlpOut",
}
PEER_SPECIALS = [name if number != UNKNOWN else "" for number, name in enumerate(SPECIALS)]


@dataclass(frozen=True)
class PeerConfig:
    model_type: str
    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    block_size: int
    mlpFactor: int
    useRope: bool = True
    loraConfig: dict[str, Any] | None = None
    loraName: str | None = None


@dataclass(frozen=True)
class Vocabulary:
    vocab: list[str]
    type: Literal["char", "bpe"] = "char"
    merges: list[tuple[str, str]] = field(default_factory=list)


def peer_name(name: str) -> str:
    """The peer's name for one of our weights."""
    block = re.fullmatch(r"blocks\.(\d+)\.(.*)", name)
    return f"block_{block[1]}_{_NAMES[block[2]]}" if block else _NAMES[name]
