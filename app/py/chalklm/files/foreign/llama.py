"""Reads Llama, SmolLM2, Qwen2 and Qwen3 as `transformers` saves them."""

import math
import re
from dataclasses import dataclass
from typing import Any

from chalklm.errors import ChalkError
from chalklm.files.archive import Archive
from chalklm.files.checkpoint import CONFIG
from chalklm.files.foreign.settings import claimed_config
from chalklm.files.foreign.tokeniser_files import read_tokeniser
from chalklm.files.foreign.weights import Foreign, shapes_in
from chalklm.models import GPTConfig, make_model
from chalklm.models.config import LLAMA, RANGES
from chalklm.records import from_json, known_fields

# What `transformers` takes where a config.json of each type is silent.
TYPES: dict[str, dict[str, Any]] = {
    "llama": {"max_position_embeddings": 2048},
    "qwen2": {"max_position_embeddings": 32768, "num_key_value_heads": 32},
    "qwen3": {"max_position_embeddings": 32768, "num_key_value_heads": 32, "head_dim": 128},
}
_NAMES = {
    "embedding": "embed_tokens.weight",
    "blocks": "layers",
    "attention_norm": "input_layernorm",
    "attention": "self_attn",
    "query": "q_proj",
    "key": "k_proj",
    "value": "v_proj",
    "query_norm": "q_norm",
    "key_norm": "k_norm",
    "out": "o_proj",
    "mlp_norm": "post_attention_layernorm",
    "gate": "gate_proj",
    "up": "up_proj",
    "down": "down_proj",
    "final_norm": "norm",
    "gain": "weight",
}


@dataclass(frozen=True)
class _Config:
    model_type: str
    vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    max_position_embeddings: int
    num_key_value_heads: int | None = None
    head_dim: int | None = None
    hidden_act: str = "silu"
    rms_norm_eps: float = 1e-6
    tie_word_embeddings: bool = False
    attention_bias: bool = False
    mlp_bias: bool = False
    use_sliding_window: bool = False


@dataclass(frozen=True)
class _Rope:
    rope_type: str
    rope_theta: float
    original_max_position_embeddings: int
    partial_rotary_factor: float = 1.0
    factor: float | None = None
    low_freq_factor: float = 1.0
    high_freq_factor: float = 4.0
    beta_slow: float = 1.0
    beta_fast: float = 32.0
    attention_factor: float | None = None
    mscale: float = 0.0
    mscale_all_dim: float = 0.0
    truncate: bool = True


def llama_name(name: str, prefix: str = "model.") -> str:
    """`transformers`' name for one of our weights. Those of ours that end in ".weight" are its transposes."""
    return "lm_head.weight" if name == "head" else prefix + ".".join(_NAMES.get(p, p) for p in name.split("."))


def llama_config(record: dict[str, Any], name: str) -> GPTConfig:
    stored = known_fields(_Config, TYPES[record["model_type"]] | record, CONFIG)
    if stored.hidden_act not in ("silu", "swish"):
        raise _unusual(name, "hidden_act", stored.hidden_act)
    if stored.use_sliding_window:
        raise _unusual(name, "use_sliding_window", True)
    qwen2 = stored.model_type == "qwen2"
    return claimed_config(
        stored.vocab_size,
        min(stored.max_position_embeddings, RANGES["context"][1]),
        stored.num_hidden_layers,
        stored.num_attention_heads,
        stored.hidden_size,
        kv_heads=stored.num_key_value_heads,
        head_size=stored.head_dim,
        mlp_width=stored.intermediate_size,
        norm_epsilon=stored.rms_norm_eps,
        bias=not qwen2 and (stored.attention_bias or stored.mlp_bias),
        qkv_bias=qwen2,
        qk_norm=stored.model_type == "qwen3",
        tied=stored.tie_word_embeddings,
        **_rope_options(record, stored.max_position_embeddings, name),
        **LLAMA,
    )


def _rope_options(record: dict[str, Any], context: int, name: str) -> dict[str, Any]:
    """Before version 5, `transformers` kept rope_theta apart and called the rest rope_scaling."""
    given = from_json(dict[str, Any], record.get("rope_scaling") or record.get("rope_parameters") or {}, "its RoPE")
    usual = {"rope_type": given.get("type", "default"), "rope_theta": 1e4, "original_max_position_embeddings": context}
    rope = known_fields(_Rope, usual | {key: x for key, x in (record | given).items() if x is not None}, "its RoPE")
    if rope.partial_rotary_factor != 1:
        raise _unusual(name, "partial_rotary_factor", rope.partial_rotary_factor)
    if rope.rope_type == "default":
        return {"rope_base": rope.rope_theta}
    trained = rope.original_max_position_embeddings
    factor = max(rope.factor or context / max(trained, 1), 0)
    options = {"rope_base": rope.rope_theta, "rope_scaling": rope.rope_type, "rope_factor": factor}
    if rope.rope_type == "linear":
        return options
    options["rope_context"] = trained
    if rope.rope_type == "llama3":
        return options | {"rope_slow": rope.low_freq_factor, "rope_fast": rope.high_freq_factor}
    if rope.rope_type != "yarn":
        raise _unusual(name, "rope_type", rope.rope_type)
    if not rope.truncate:
        raise _unusual(name, "truncate", False)
    growth = 0.1 * math.log(max(factor, 1))
    over, under = (rope.mscale, rope.mscale_all_dim) if min(rope.mscale, rope.mscale_all_dim) > 0 else (1, 0)
    gain = rope.attention_factor or (1 + growth * over) / (1 + growth * under)
    return options | {"rope_slow": rope.beta_slow, "rope_fast": rope.beta_fast, "rope_gain": gain}


def _unusual(name: str, option: str, value: object) -> ChalkError:
    return ChalkError(f"{name} sets {option} to {value!r:.40}, which ChalkLM cannot run. Choose another model.")


def read_llama(archive: Archive) -> Foreign:
    record = archive.json(CONFIG, dict[str, Any])
    model, found = make_model(llama_config(record, archive.name)), shapes_in([archive])
    prefix = "" if "embed_tokens.weight" in found else "model."
    ours = {llama_name(name, prefix): name for name in model.parameters()}
    if model.config.bias:  # we have one option for its two, and a bias that it lacks stays at zero
        lacking = [part for part, option in (("attn", "attention_bias"), ("mlp", "mlp_bias")) if not record.get(option)]
        ours = {
            theirs: name
            for theirs, name in ours.items()
            if not any(re.search(rf"{part}\.\w+\.bias$", theirs) for part in lacking)
        }
    for name in sorted(found.keys() - ours.keys()):
        if not re.search(r"\.rotary_emb\.inv_freq$|^lm_head\.weight$", name):  # RoPE's table, and a tied head's copy
            raise ValueError(f"{CONFIG} has no place for the weight {name!r:.60}")
    parameters = model.parameters()
    targets = {theirs: parameters[name] for theirs, name in ours.items()}
    transposed = {theirs for theirs, name in ours.items() if name.endswith(".weight")}
    warnings: list[str] = []
    tokeniser = read_tokeniser(archive, warnings)
    return Foreign(model, tokeniser, archive.name.removesuffix(".zip"), [archive], targets, transposed, warnings)
