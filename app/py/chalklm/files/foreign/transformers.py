"""Writes a model as a stock `transformers` class, which needs no custom code."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from chalklm.errors import ChalkError
from chalklm.files.checkpoint import CONFIG, WEIGHTS
from chalklm.files.foreign.gpt2 import gpt2_name
from chalklm.files.foreign.layout import Layout, Part, Tensors, whole
from chalklm.files.foreign.llama import llama_name
from chalklm.files.foreign.settings import Demands, obstacles
from chalklm.files.foreign.tokenizers import tokenizer_files
from chalklm.files.streaming import Files, json_files
from chalklm.graph import Array
from chalklm.models import GPTConfig, LanguageModel, make_model
from chalklm.tokenisers import Tokeniser
from chalklm.tokenisers.pretrained import PretrainedTokeniser
from chalklm.tokenisers.specials import BOS, EOS, PAD


@dataclass(frozen=True)
class Architecture:
    name: str
    demands: Demands
    names: dict[str, str] = field(default_factory=dict)  # for parts of a block, where they differ from a Llama's

    @property
    def model_type(self) -> str:
        return self.name.removesuffix("ForCausalLM").removesuffix("LMHeadModel").lower()


_ROTARY: Demands = {"position": ("rope",), "norm": ("rms",), "bias": (False,)}
_PLAIN: Demands = {"embedding_norm": (False,), "soft_cap": (0,)}
NANOCHAT = Architecture(
    "NanoChatForCausalLM",
    {**_ROTARY, "norm_gain": (False,), "qk_norm": (True,), "embedding_norm": (True,)},
    {"up_proj": "fc1", "down_proj": "fc2"},
)
APERTUS = Architecture(
    "ApertusForCausalLM",
    {**_ROTARY, **_PLAIN, "qk_norm": (True,)},
    {"input_layernorm": "attention_layernorm", "post_attention_layernorm": "feedforward_layernorm"},
)
ARCEE = Architecture("ArceeForCausalLM", {**_ROTARY, **_PLAIN, "qk_norm": (False,)})
GPT2 = Architecture(
    "GPT2LMHeadModel", {**_PLAIN, "position": ("learned", "none"), "norm": ("layer",), "qk_norm": (False,)}
)
LLAMA = Architecture("LlamaForCausalLM", {"qk_norm": (False,), "qkv_bias": (False,)})
QWEN2 = Architecture("Qwen2ForCausalLM", {"qk_norm": (False,), "qkv_bias": (True,), "bias": (False,)})
QWEN3 = Architecture("Qwen3ForCausalLM", {"qk_norm": (True,), "qkv_bias": (False,), "bias": (False,)})
CLASSES = {"gpt": (NANOCHAT, APERTUS, ARCEE, GPT2), "llama": (LLAMA, QWEN2, QWEN3)}

_ACTIVATIONS = {"gelu": "gelu_new", "gelu_exact": "gelu"}  # the rest have our names


def transformers_architecture(config: GPTConfig) -> Architecture:
    """The class that holds this model, or an error that names what keeps it out of the nearest."""
    nearest = min(CLASSES[config.architecture], key=lambda kind: len(obstacles(config, kind.demands)))
    if found := obstacles(config, nearest.demands):
        raise ChalkError(
            f"No stock transformers class holds this model. For the nearest, {nearest.name}: {'; '.join(found)}. "
            "Train with one of the recipes as it stands to export."
        )
    return nearest


def whole_architecture(config: GPTConfig, tokeniser: Tokeniser) -> Architecture:
    """The same, for a model that goes with its tokeniser."""
    kind = transformers_architecture(config)
    if kind is QWEN2 and not isinstance(tokeniser, PretrainedTokeniser):
        raise ChalkError("transformers gives every Qwen2 the tokeniser of Qwen. Set bias and not qkv_bias to export.")
    return kind


def transformers_layout(config: GPTConfig, tokens: int) -> Layout:
    kind = transformers_architecture(config)
    if kind is GPT2:
        return {gpt2_name(name): x for name, x in gpt2_sources(config, tokens, outputs_first=False).items()}
    if config.architecture == "llama":
        return {llama_name(name): whole(name, tokens) for name in make_model(config).parameters()}
    return _rotary_layout(config, tokens, kind)


def gpt2_sources(config: GPTConfig, tokens: int, *, outputs_first: bool) -> Layout:
    """By our names. Gains, biases and positions that our model lacks are given values that change nothing."""
    ours = make_model(config).parameters()
    full = make_model(replace(config, position="learned", norm_gain=True, bias=True)).parameters()
    return {
        name: whole(name, tokens, outputs_first=outputs_first) if name in ours else np.full(x.shape, x.value, "f4")
        for name, x in full.items()
    }


def _rotary_layout(config: GPTConfig, tokens: int, kind: Architecture) -> Layout:
    """These classes are named as a Llama is, and have a matrix each for queries, keys and values."""
    width, ours = config.width, make_model(config).parameters()
    # We turn neighbours, and they turn element i with element i + size / 2. NanoChat also turns the other way.
    pairs = np.arange(width).reshape(config.heads, -1, 2)
    halves = (pairs[..., ::-1] if kind is NANOCHAT else pairs).transpose(0, 2, 1).ravel()
    rows = {"query": halves, "key": width + halves, "value": 2 * width + np.arange(width)}
    sources: dict[str, Part | Array] = {}
    for name in make_model(replace(config, norm_gain=kind is not NANOCHAT)).parameters():
        if name.endswith("qkv.weight"):
            sources |= {name.replace("qkv", part): Part(name, True, rows[part]) for part in rows}
            for norm in ("query_norm.gain", "key_norm.gain") * (kind is APERTUS):
                sources[name.replace("qkv.weight", norm)] = np.ones(config.head_width, np.float32)
        else:
            sources[name] = whole(name, tokens) if name in ours else np.ones(width, np.float32)
    return {
        ".".join(kind.names.get(word, word) for word in llama_name(name).split(".")): source
        for name, source in sources.items()
    }


def transformers_files(model: LanguageModel, tokeniser: Tokeniser, half: bool) -> Files:
    config, specials = model.config, tokeniser.specials
    kind, tokens = transformers_architecture(config), table_rows(config, tokeniser)
    ids = {"bos_token_id": specials[BOS], "eos_token_id": specials[EOS], "pad_token_id": specials[PAD]}
    options = {
        "architectures": [kind.name],
        "model_type": kind.model_type,
        "vocab_size": tokens,
        "tie_word_embeddings": config.tied,
        "dtype": "float32",
        **(_gpt2_options(config) if kind is GPT2 else _rotary_options(config, kind)),
    }
    generation = {
        "eos_token_id": list(tokeniser.stop_ids()) or specials[EOS],
        "suppress_tokens": [*np.flatnonzero(~tokeniser.allowed()).tolist(), *range(tokeniser.size, tokens)],
    }
    records = {CONFIG: options | ids, "generation_config.json": ids | generation}
    weights = Tensors(model, transformers_layout(config, tokens)).safetensors(half, {"format": "pt"})
    return {**json_files(records | tokenizer_files(tokeniser, config.context)), WEIGHTS: weights}


def table_rows(config: GPTConfig, tokeniser: Tokeniser) -> int:
    """How many rows the embedding has in `transformers`. Our own padding is left out, and another maker's is kept."""
    return tokeniser.size if config.vocab_size == tokeniser.size + -tokeniser.size % 4 else config.vocab_size


def _gpt2_options(config: GPTConfig) -> dict[str, Any]:
    return {
        "n_positions": config.context,
        "n_embd": config.width,
        "n_inner": config.inner_width,
        "n_layer": config.layers,
        "n_head": config.heads,
        "activation_function": _ACTIVATIONS.get(config.activation, config.activation),
        "layer_norm_epsilon": config.norm_epsilon,
        **dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), float(config.dropout)),
    }


def _rotary_options(config: GPTConfig, kind: Architecture) -> dict[str, Any]:
    options: dict[str, Any] = {
        "max_position_embeddings": config.context,
        "hidden_size": config.width,
        "intermediate_size": config.inner_width,
        "num_hidden_layers": config.layers,
        "num_attention_heads": config.heads,
        "num_key_value_heads": config.kv_count,
        "head_dim": config.head_width,
        "hidden_act": _ACTIVATIONS.get(config.activation, config.activation),
        "rms_norm_eps": config.norm_epsilon,
        "attention_dropout": float(config.dropout),
        "rope_parameters": {"rope_theta": float(config.rope_base), **_rope_scaling(config)},
        "rope_theta": float(config.rope_base),  # where version 4, and the tools built on it, look
    }
    if config.rope_scaling != "none":
        options["rope_scaling"] = options["rope_parameters"]
    if kind is NANOCHAT:
        options["final_logit_softcapping"] = float(config.soft_cap) or None
    if kind is LLAMA:
        options |= {"attention_bias": config.bias, "mlp_bias": config.bias}
    return options


def _rope_scaling(config: GPTConfig) -> dict[str, Any]:
    if config.rope_scaling == "none":
        return {"rope_type": "default"}
    slow, fast = float(config.rope_slow), float(config.rope_fast)
    scaled = {"rope_type": config.rope_scaling, "factor": float(config.rope_factor)}
    if config.rope_scaling == "linear":
        return scaled
    scaled["original_max_position_embeddings"] = config.rope_context
    if config.rope_scaling == "llama3":
        return scaled | {"low_freq_factor": slow, "high_freq_factor": fast}
    return scaled | {"beta_slow": slow, "beta_fast": fast, "attention_factor": float(config.rope_gain)}
