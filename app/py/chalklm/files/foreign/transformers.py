"""Writes a model as a stock `transformers` class, which needs no custom code."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from chalklm.errors import ChalkError
from chalklm.files.checkpoint import CONFIG, WEIGHTS
from chalklm.files.foreign.gpt2 import gpt2_name
from chalklm.files.foreign.settings import Demands, obstacles
from chalklm.files.foreign.tokenizers import tokenizer_files
from chalklm.files.members import Members
from chalklm.graph import Array
from chalklm.models import GPT, GPTConfig
from chalklm.tokenisers import Tokeniser
from chalklm.tokenisers.specials import BOS, EOS, PAD


@dataclass(frozen=True)
class Architecture:
    name: str
    demands: Demands
    names: dict[str, str] = field(default_factory=dict)  # for parts of a block, where they differ from the usual
    gains: bool = True


_ROTARY: Demands = {"position": ("rope",), "norm": ("rms",), "bias": (False,)}
_PLAIN: Demands = {"embedding_norm": (False,), "soft_cap": (0,)}
NANOCHAT = Architecture(
    "NanoChatForCausalLM",
    {**_ROTARY, "norm_gain": (False,), "qk_norm": (True,), "embedding_norm": (True,)},
    {"mlp.up": "mlp.fc1", "mlp.down": "mlp.fc2"},
    gains=False,
)
APERTUS = Architecture(
    "ApertusForCausalLM",
    {**_ROTARY, **_PLAIN, "qk_norm": (True,)},
    {"attention_norm": "attention_layernorm", "mlp_norm": "feedforward_layernorm"},
)
ARCEE = Architecture("ArceeForCausalLM", {**_ROTARY, **_PLAIN, "qk_norm": (False,)})
GPT2 = Architecture(
    "GPT2LMHeadModel", {**_PLAIN, "position": ("learned", "none"), "norm": ("layer",), "qk_norm": (False,)}
)

_USUAL_NAMES = {
    "attention_norm": "input_layernorm",
    "attention.out": "self_attn.o_proj",
    "mlp_norm": "post_attention_layernorm",
    "mlp.up": "mlp.up_proj",
    "mlp.down": "mlp.down_proj",
}
_ACTIVATIONS = {"gelu": "gelu_new", "relu2": "relu2"}


def transformers_architecture(config: GPTConfig) -> Architecture:
    """The class that holds this model, or an error that names what keeps it out of the nearest."""
    nearest = min((NANOCHAT, APERTUS, ARCEE, GPT2), key=lambda kind: len(obstacles(config, kind.demands)))
    if found := obstacles(config, nearest.demands):
        raise ChalkError(
            f"No stock transformers class holds this model. For the nearest, {nearest.name}: {'; '.join(found)}. "
            "Train with the default, v1 or v2 recipe to export."
        )
    return nearest


def transformers_members(config: GPTConfig, tokeniser: Tokeniser, weights: Mapping[str, Array]) -> Members:
    """The rows that only pad the vocabulary are left out."""
    kind, size = transformers_architecture(config), tokeniser.size
    weights = {name: array[:size] if name in ("embedding", "head") else array for name, array in weights.items()}
    options, tensors = _gpt2(config, weights) if kind is GPT2 else _rotary(config, weights, kind)
    specials = tokeniser.specials
    ids = {"bos_token_id": specials[BOS], "eos_token_id": specials[EOS], "pad_token_id": specials[PAD]}
    shared = {"architectures": [kind.name], "vocab_size": size, "tie_word_embeddings": config.tied, "dtype": "float32"}
    generation = {
        "eos_token_id": list(tokeniser.stop_ids()) or specials[EOS],
        "suppress_tokens": np.flatnonzero(~tokeniser.allowed()).tolist(),
    }
    records = {CONFIG: shared | ids | options, "generation_config.json": ids | generation}
    return Members(records | tokenizer_files(tokeniser, config.context), {WEIGHTS: tensors})


def _gpt2(config: GPTConfig, weights: Mapping[str, Array]) -> tuple[dict[str, Any], dict[str, Array]]:
    """Gains, biases and positions that our model lacks are given values that change nothing."""
    whole = GPT(replace(config, position="learned", norm_gain=True, bias=True))
    tensors = {
        gpt2_name(name): weights[name] if name in weights else np.full(p.shape, p.value, weights["embedding"].dtype)
        for name, p in whole.parameters().items()
    }
    options = {
        "model_type": "gpt2",
        "n_positions": config.context,
        "n_embd": config.width,
        "n_inner": config.mlp_factor * config.width,
        "n_layer": config.layers,
        "n_head": config.heads,
        "activation_function": _ACTIVATIONS[config.activation],
        "layer_norm_epsilon": config.norm_epsilon,
    }
    return options | dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), float(config.dropout)), tensors


def _rotary(
    config: GPTConfig, weights: Mapping[str, Array], kind: Architecture
) -> tuple[dict[str, Any], dict[str, Array]]:
    """These classes keep a matrix as (outputs, inputs)."""
    width, size, names = config.width, config.width // config.heads, _USUAL_NAMES | kind.names
    ones = np.ones(width, weights["embedding"].dtype)
    # We turn neighbours, and they turn element i with element i + size / 2. NanoChat also turns the other way.
    pairs = np.arange(width).reshape(config.heads, -1, 2)
    halves = (pairs[..., ::-1] if kind is NANOCHAT else pairs).transpose(0, 2, 1).ravel()
    tensors = {"model.embed_tokens.weight": weights["embedding"]}
    if not config.tied:
        tensors["lm_head.weight"] = weights["head"]
    if kind.gains:
        tensors["model.norm.weight"] = weights.get("final_norm.gain", ones)
    for layer in range(config.layers):
        q, k, v = np.split(weights[f"blocks.{layer}.attention.qkv.weight"].T, 3)
        parts = {"self_attn.q_proj": q[halves], "self_attn.k_proj": k[halves], "self_attn.v_proj": v}
        for part in ("attention.out", "mlp.up", "mlp.down"):
            parts[names[part]] = weights[f"blocks.{layer}.{part}.weight"].T
        for part in ("attention_norm", "mlp_norm") * kind.gains:
            parts[names[part]] = weights.get(f"blocks.{layer}.{part}.gain", ones)
        if kind.gains and config.qk_norm:
            parts["self_attn.q_norm"] = parts["self_attn.k_norm"] = ones[:size]
        tensors |= {f"model.layers.{layer}.{name}.weight": array for name, array in parts.items()}
    options = {
        "model_type": kind.name.removesuffix("ForCausalLM").lower(),
        "max_position_embeddings": config.context,
        "hidden_size": width,
        "intermediate_size": config.mlp_factor * width,
        "num_hidden_layers": config.layers,
        "num_attention_heads": config.heads,
        "num_key_value_heads": config.heads,
        "hidden_act": _ACTIVATIONS[config.activation],
        "rms_norm_eps": config.norm_epsilon,
        "attention_dropout": float(config.dropout),
        "rope_parameters": {"rope_type": "default", "rope_theta": 10000.0},
    }
    return options | ({"final_logit_softcapping": float(config.soft_cap) or None} if kind is NANOCHAT else {}), tensors
