"""Writes a model as the GGUF file that llama.cpp and Ollama run, with its tokeniser and chat template inside."""

import math
from dataclasses import replace

import numpy as np

from chalklm.errors import ChalkError
from chalklm.files.foreign.layout import Layout, Part, Tensors, whole
from chalklm.files.foreign.llama_cpp_tokens import can_tokenise, vocabulary
from chalklm.files.foreign.settings import Demands, obstacles
from chalklm.files.foreign.transformers import GPT2, QWEN2, QWEN3, gpt2_sources
from chalklm.files.gguf import Value, gguf_file
from chalklm.files.streaming import Streamed
from chalklm.graph import Array
from chalklm.models import GPTConfig, LanguageModel, make_model, rope_frequencies
from chalklm.tokenisers import Tokeniser

_QWEN: Demands = {"rope_scaling": ("none", "linear", "yarn")}
ARCHITECTURES: dict[str, dict[str, Demands]] = {
    "gpt": {"gpt2": {**GPT2.demands, "activation": ("gelu",)}},
    "llama": {
        "qwen2": {**QWEN2.demands, **_QWEN},
        "qwen3": {**QWEN3.demands, **_QWEN},
        "llama": {"qk_norm": (False,)},
    },
}
_NAMES = {
    "embedding": "token_embd.weight",
    "positions": "position_embd.weight",
    "head": "output.weight",
    "final_norm": "output_norm",
    "blocks": "blk",
    "attention_norm": "attn_norm",
    "qkv": "attn_qkv",
    "query": "attn_q",
    "key": "attn_k",
    "value": "attn_v",
    "query_norm": "attn_q_norm",
    "key_norm": "attn_k_norm",
    "out": "attn_output",
    "mlp_norm": "ffn_norm",
    "gate": "ffn_gate",
    "up": "ffn_up",
    "down": "ffn_down",
    "gain": "weight",
}


def gguf_architecture(config: GPTConfig, tokeniser: Tokeniser) -> str:
    """llama.cpp's name for this architecture, or an error that names what stands in the way."""
    ways = {name: obstacles(config, demands) for name, demands in ARCHITECTURES[config.architecture].items()}
    name = min(ways, key=lambda name: len(ways[name]))
    if config.architecture == "gpt" and config.norm != "layer":
        raise ChalkError("llama.cpp has no model that is built like this one. Train with the llama recipe to export.")
    if name != "llama" and config.rope_scaling == "yarn":
        ways[name] += obstacles(config, {"rope_slow": (1.0,), "rope_fast": (32.0,)})
    if not can_tokenise(tokeniser):
        ways[name].append(f"it cannot cut words as the tokeniser {tokeniser.kind} does")
    if ways[name]:
        raise ChalkError(
            f"llama.cpp cannot hold this model: {'; '.join(ways[name])}. Train with the llama recipe to export."
        )
    return name


def gguf_model(model: LanguageModel, tokeniser: Tokeniser, name: str, half: bool) -> Streamed:
    config = model.config
    architecture = gguf_architecture(config, tokeniser)
    values: dict[str, Value] = {
        "general.architecture": architecture,
        "general.name": name,
        "general.file_type": int(half),
        **{f"{architecture}.{key}": value for key, value in _options(config, architecture).items()},
        **{f"tokenizer.{key}": value for key, value in vocabulary(tokeniser).items()},
    }
    tensors = Tensors(model, _layout(config, tokeniser.size, architecture))
    # llama.cpp adds and multiplies only f32, so f16 is for what goes into a product of matrices.
    listed = {x: (shape, half and len(shape) == 2 and x != _NAMES["positions"]) for x, shape in tensors.shapes.items()}
    return gguf_file(values, listed, tensors.chunks)


def _layout(config: GPTConfig, tokens: int, architecture: str) -> Layout:
    sources: dict[str, Part | Array] = {}
    if architecture == "gpt2":
        sources |= gpt2_sources(config, tokens, outputs_first=True)
    else:
        for name, weight in make_model(config).parameters().items():
            sources[name] = part = whole(name, tokens)
            if architecture == "llama" and (".query." in name or ".key." in name):
                # We turn element i of a head with element i + size / 2, and its llama turns neighbours.
                halves = np.arange(weight.shape[-1]).reshape(-1, 2, config.head_width // 2)
                sources[name] = replace(part, rows=halves.transpose(0, 2, 1).ravel())
    if architecture == "llama" and config.rope_scaling != "none":
        slowing = np.divide(rope_frequencies(replace(config, rope_scaling="none")), rope_frequencies(config))
        sources["rope_freqs.weight"] = slowing.astype(np.float32)
    return {
        ".".join(_NAMES.get(word, word) for word in name.split(".") if word not in ("attention", "mlp")): source
        for name, source in sources.items()
    }


def _options(config: GPTConfig, architecture: str) -> dict[str, Value]:
    options: dict[str, Value] = {
        "context_length": config.context,
        "embedding_length": config.width,
        "feed_forward_length": config.inner_width,
        "block_count": config.layers,
        "attention.head_count": config.heads,
    }
    if architecture == "gpt2":
        return options | {"attention.layer_norm_epsilon": float(config.norm_epsilon)}
    options |= {
        "attention.head_count_kv": config.kv_count,
        "attention.key_length": config.head_width,
        "attention.value_length": config.head_width,
        "attention.layer_norm_rms_epsilon": float(config.norm_epsilon),
        "rope.dimension_count": config.head_width,
        "rope.freq_base": float(config.rope_base),
    }
    gain = float(config.rope_gain)
    if architecture != "llama" and config.rope_scaling != "none":
        options |= {"rope.scaling.type": config.rope_scaling, "rope.scaling.factor": float(config.rope_factor)}
        if config.rope_scaling == "yarn":
            options["rope.scaling.original_context_length"] = config.rope_context
            gain /= 1 + 0.1 * math.log(config.rope_factor)  # which llama.cpp applies by itself
    return options | ({} if math.isclose(gain, 1) else {"rope.scaling.attn_factor": gain})
