"""Reads GPT-2 and its relatives as `transformers` saves them."""

import re
from dataclasses import dataclass
from typing import Any

from chalklm.errors import ChalkError
from chalklm.files.archive import Archive
from chalklm.files.checkpoint import CONFIG
from chalklm.files.foreign.settings import claimed_config
from chalklm.files.foreign.tokeniser_files import read_tokeniser
from chalklm.files.foreign.weights import Foreign, shapes_in
from chalklm.models import GPT, GPTConfig
from chalklm.records import known_fields

_NAMES = {
    "embedding": "wte.weight",
    "positions": "wpe.weight",
    "blocks": "h",
    "attention_norm": "ln_1",
    "attention": "attn",
    "qkv": "c_attn",
    "out": "c_proj",
    "mlp_norm": "ln_2",
    "up": "c_fc",
    "down": "c_proj",
    "final_norm": "ln_f",
    "gain": "weight",
}
ACTIVATIONS: dict[str, Any] = {
    **dict.fromkeys(("gelu_new", "gelu_pytorch_tanh", "gelu_fast"), "gelu"),
    **dict.fromkeys(("gelu", "gelu_python"), "gelu_exact"),
    "relu": "relu",
    "relu2": "relu2",
}
_FIXED = {"scale_attn_weights": True, "scale_attn_by_inverse_layer_idx": False, "add_cross_attention": False}


@dataclass(frozen=True)
class _Config:
    vocab_size: int = 50257
    n_positions: int = 1024
    n_embd: int = 768
    n_layer: int = 12
    n_head: int = 12
    n_inner: int | None = None
    activation_function: str = "gelu_new"
    layer_norm_epsilon: float = 1e-5
    tie_word_embeddings: bool = True


def gpt2_name(name: str, prefix: str = "transformer.") -> str:
    """GPT-2's name for one of our weights. The shapes are the same."""
    return "lm_head.weight" if name == "head" else prefix + ".".join(_NAMES.get(p, p) for p in name.split("."))


def gpt2_config(record: dict[str, Any], name: str) -> GPTConfig:
    stored = known_fields(_Config, record, CONFIG)
    factor, rest = divmod(stored.n_inner, max(stored.n_embd, 1)) if stored.n_inner else (4, 0)
    unusual = [option for option, usual in _FIXED.items() if record.get(option, usual) != usual]
    unusual += ["activation_function"] * (stored.activation_function not in ACTIVATIONS) + ["n_inner"] * bool(rest)
    if unusual:
        raise ChalkError(f"{name} sets {unusual[0]} to {record[unusual[0]]!r:.40}. Choose a plain GPT-2 model.")
    return claimed_config(
        stored.vocab_size,
        stored.n_positions,
        stored.n_layer,
        stored.n_head,
        stored.n_embd,
        factor,
        position="learned",
        activation=ACTIVATIONS[stored.activation_function],
        norm="layer",
        norm_gain=True,
        norm_epsilon=stored.layer_norm_epsilon,
        bias=True,
        qk_norm=False,
        tied=stored.tie_word_embeddings,
    )


def read_gpt2(archive: Archive) -> Foreign:
    model = GPT(gpt2_config(archive.json(CONFIG, dict[str, Any]), archive.name))
    found = shapes_in([archive])
    prefix = "" if "wte.weight" in found else "transformer."
    targets = {gpt2_name(name, prefix): parameter for name, parameter in model.parameters().items()}
    for name in sorted(found.keys() - targets.keys()):
        if not re.search(r"\.attn\.(masked_)?bias$|^lm_head\.weight$", name):  # causal masks, and a tied head's copy
            raise ValueError(f"{CONFIG} has no place for the weight {name!r:.60}")
    warnings: list[str] = []
    tokeniser = read_tokeniser(archive, warnings)
    return Foreign(model, tokeniser, archive.name.removesuffix(".zip"), [archive], targets, warnings=warnings)
