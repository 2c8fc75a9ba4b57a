"""Reads GPT-2 and its relatives as `transformers` saves them."""

import re
from dataclasses import dataclass
from typing import Any

from chalklm.errors import ChalkError
from chalklm.files.archive import MAX_JSON_BYTES, Archive
from chalklm.files.checkpoint import CONFIG, WEIGHTS
from chalklm.files.foreign.settings import claimed_config
from chalklm.files.foreign.weights import Foreign, shapes_in
from chalklm.models import GPT, GPTConfig
from chalklm.records import from_json, known_fields
from chalklm.tokenisers.gpt2 import END_OF_TEXT, GPT2Tokeniser

TOKENIZER, VOCABULARY, MERGES = "tokenizer.json", "vocab.json", "merges.txt"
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
_ACTIVATIONS: dict[str, Any] = {"gelu_new": "gelu", "gelu_pytorch_tanh": "gelu", "gelu_fast": "gelu", "relu2": "relu2"}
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
    unusual += ["activation_function"] * (stored.activation_function not in _ACTIVATIONS) + ["n_inner"] * bool(rest)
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
        activation=_ACTIVATIONS[stored.activation_function],
        norm="layer",
        norm_gain=True,
        norm_epsilon=stored.layer_norm_epsilon,
        bias=True,
        qk_norm=False,
        tied=stored.tie_word_embeddings,
    )


def read_gpt2(archive: Archive) -> Foreign:
    model = GPT(gpt2_config(archive.json(CONFIG, dict[str, Any]), archive.name))
    if WEIGHTS not in archive.sizes:
        raise ChalkError(f"{archive.name} has no {WEIGHTS}. Save it as that one file, with save_pretrained.")
    found = shapes_in([archive])
    prefix = "" if "wte.weight" in found else "transformer."
    targets = {gpt2_name(name, prefix): parameter for name, parameter in model.parameters().items()}
    for name in sorted(found.keys() - targets.keys()):
        if not re.search(r"\.attn\.(masked_)?bias$|^lm_head\.weight$", name):  # causal masks, and a tied head's copy
            raise ValueError(f"{CONFIG} has no place for the weight {name!r:.60}")
    return Foreign(model, _read_tokeniser(archive), archive.name.removesuffix(".zip"), [archive], targets)


def _read_tokeniser(archive: Archive) -> GPT2Tokeniser:
    if TOKENIZER not in archive.sizes and VOCABULARY in archive.sizes:
        lines = archive.read(MERGES, MAX_JSON_BYTES).decode().splitlines()
        return _tokeniser(archive.json(VOCABULARY), [line for line in lines if line and line[:9] != "#version:"], [])
    stored = archive.json(TOKENIZER, dict[str, Any])
    model, cutter = (from_json(dict[str, Any], stored.get(part) or {}, part) for part in ("model", "pre_tokenizer"))
    if stored.get("normalizer") or cutter.get("type") != "ByteLevel" or cutter.get("add_prefix_space"):
        raise ChalkError(f"The tokeniser of {archive.name} is not of GPT-2's kind. Choose a plain GPT-2 model.")
    added = from_json(list[dict[str, Any]], stored.get("added_tokens", []), "added_tokens")
    return _tokeniser(model.get("vocab"), from_json(list[Any], model.get("merges"), "merges"), added)


def _tokeniser(vocabulary: object, merges: list[Any], added: list[dict[str, Any]]) -> GPT2Tokeniser:
    ids = from_json(dict[str, Any], vocabulary, "the vocabulary")
    try:
        ids |= {token["content"]: token["id"] for token in added if token["content"] == END_OF_TEXT}
        tokens = sorted(ids, key=ids.__getitem__)
        if [ids[token] for token in tokens] != list(range(len(tokens))):
            raise ValueError("its vocabulary does not number the tokens from 0")
        return GPT2Tokeniser(tokens, (merge.split(" ") if isinstance(merge, str) else merge for merge in merges))
    except (KeyError, TypeError) as error:
        raise ValueError("its tokeniser cannot be read") from error
