"""Describes a tokeniser in the terms of llama.cpp, which runs its own code on a list of tokens."""

import json
from itertools import accumulate
from typing import Any

from chalklm.data import Turn
from chalklm.files.foreign.tokeniser_files import SETTINGS, TOKENIZER
from chalklm.files.foreign.tokenizers import chat_text, first_mark, tokenizer_files, word_cutter
from chalklm.files.gguf import Value
from chalklm.tokenisers import CharTokeniser, Tokeniser
from chalklm.tokenisers.described import GPT2_WORDS, LLAMA3_WORDS, QWEN_WORDS, steps_of
from chalklm.tokenisers.gpt2 import visible
from chalklm.tokenisers.pretrained import PretrainedTokeniser
from chalklm.tokenisers.specials import BOS, EOS, PAD

# It cuts words only in ways that it knows by name. These are the steps that tokenizer.json gives for each.
_CUTTERS: dict[tuple[str | None, ...], str] = {
    (GPT2_WORDS,): "gpt-2",
    ("digits", GPT2_WORDS): "smollm",
    (QWEN_WORDS,): "qwen2",
    (LLAMA3_WORDS,): "smaug-bpe",
    (LLAMA3_WORDS, "ignore_merges"): "llama-bpe",
}
_NORMAL, _UNKNOWN, _CONTROL, _ADDED, _UNUSED, _BYTE = range(1, 7)  # types of token


def can_tokenise(tokeniser: Tokeniser) -> bool:
    return _is_sentencepiece(tokeniser) or _cutter(tokeniser) is not None


def opening(tokeniser: Tokeniser) -> str | None:
    """The token that llama.cpp is to put before every prompt. It does so before a chat too."""
    first = first_mark(tokeniser)
    if first and tokeniser.framing == "conversations":
        return first if chat_text(tokeniser, [Turn("user", "")]).startswith(first) else None
    return first


def vocabulary(tokeniser: Tokeniser) -> dict[str, Value]:
    files = tokenizer_files(tokeniser, context=0)
    described, settings = files[TOKENIZER], files[SETTINGS]
    tokens = [f"<unused_{number}>" for number in range(tokeniser.size)]
    for token, number in described["model"]["vocab"].items():
        if "\0" not in token:  # it reads a token as a C string, and aborts if two then look the same
            tokens[number] = token
    types = [_NORMAL if piece else _UNUSED for piece in tokeniser.pieces]
    for added in described["added_tokens"]:
        tokens[added["id"]], types[added["id"]] = added["content"], _CONTROL if added["special"] else _ADDED
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in described["model"]["merges"]]
    if isinstance(tokeniser, CharTokeniser):  # a merge need not make a token, so these join each character's bytes
        tokens = [visible(piece) or token for token, piece in zip(tokens, tokeniser.pieces, strict=True)]
        joins = (zip(accumulate(x), x[1:], strict=False) for x in map(visible, tokeniser.pieces))
        merges = sorted({" ".join(join) for character in joins for join in character})
    values: dict[str, Value]
    if _is_sentencepiece(tokeniser):
        values = _sentencepiece(described, tokens, types, merges)
    else:  # it must have a merge, and this byte never occurs in UTF-8
        values = {"model": "gpt2", "pre": _cutter(tokeniser) or "", "merges": merges or ["ÿ ÿ"], "token_type": types}
    specials = tokeniser.specials
    ids = {"bos": specials[BOS], "eos": specials[EOS], "padding": specials[PAD]}
    ids |= zip(("eot", "eom"), (number for number in tokeniser.stop_ids() if number != specials[EOS]), strict=False)
    values |= {f"{name}_token_id": number for name, number in ids.items()}
    values |= {"tokens": tokens, "add_bos_token": opening(tokeniser) is not None}
    named: dict[str, Value] = {f"ggml.{key}": value for key, value in values.items()}
    if tokeniser.framing == "conversations":
        template, meant = settings["chat_template"], settings.get("bos_token", "")
        if "bos_token" in template and meant != tokens[specials[BOS]]:  # which is what llama.cpp would give it
            template = "{% set bos_token = " + json.dumps(meant, ensure_ascii=False) + " %}" + template
        named["chat_template"] = template
    return named


def _is_sentencepiece(tokeniser: Tokeniser) -> bool:
    return isinstance(tokeniser, PretrainedTokeniser) and not tokeniser.on_bytes


def _sentencepiece(
    described: dict[str, Any], tokens: list[str], types: list[int], merges: list[str]
) -> dict[str, Value]:
    """It has no list of merges, and makes the token with the highest score first."""
    ranks = {merge.replace(" ", "", 1): rank for rank, merge in reversed(list(enumerate(merges)))}
    special = {f"<0x{byte:02X}>": _BYTE for byte in range(256)} | {described["model"].get("unk_token"): _UNKNOWN}
    steps = [*steps_of(described, "normalizer"), *steps_of(described, "pre_tokenizer")]
    return {
        "model": "llama",
        "scores": [-float(ranks.get(token, len(merges))) for token in tokens],
        "token_type": [special.get(token, kind) for token, kind in zip(tokens, types, strict=True)],
        "add_space_prefix": any(
            step["type"] == "Prepend" or (step["type"] == "Metaspace" and step.get("prepend_scheme") != "never")
            for step in steps
        ),
    }


def _cutter(tokeniser: Tokeniser) -> str | None:
    """The name under which llama.cpp cuts words as this tokeniser does."""
    if isinstance(tokeniser, CharTokeniser):
        return "gpt-2"  # no token is longer than a character, so any will do
    steps = [name for step in steps_of({"": word_cutter(tokeniser)}, "") if (name := _name_of(step)) != "bytes"]
    if isinstance(tokeniser, PretrainedTokeniser):
        steps += ["ignore_merges"] * bool(tokeniser.described["model"].get("ignore_merges"))
        steps += [step["type"] for step in steps_of(tokeniser.described, "normalizer") if step["type"] != "NFC"]
    return _CUTTERS.get(tuple(steps))


def _name_of(step: dict[str, Any]) -> str | None:
    if step["type"] == "ByteLevel" and not step.get("add_prefix_space"):
        return GPT2_WORDS if step.get("use_regex", True) else "bytes"
    if step["type"] == "Digits" and step.get("individual_digits"):
        return "digits"
    return step["pattern"]["Regex"] if step["type"] == "Split" else None
