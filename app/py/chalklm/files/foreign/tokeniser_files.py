"""Reads a model's tokeniser from the files that `transformers` saves."""

from typing import Any

from chalklm.errors import ChalkError
from chalklm.files.archive import MAX_JSON_BYTES, Archive
from chalklm.files.checkpoint import CONFIG
from chalklm.records import from_json
from chalklm.tokenisers import Tokeniser, tokeniser_from_json
from chalklm.tokenisers.described import QWEN_WORDS, UnknownStepError, opening_ids
from chalklm.tokenisers.gpt2 import BYTE_CHARACTERS, END_OF_TEXT, GPT2Tokeniser
from chalklm.tokenisers.pretrained import NAMED, PretrainedTokeniser

TOKENIZER, VOCABULARY, MERGES = "tokenizer.json", "vocab.json", "merges.txt"
SETTINGS, TEMPLATE, GENERATION = "tokenizer_config.json", "chat_template.jinja", "generation_config.json"
SPECIAL_TOKENS, ADDED_TOKENS = "special_tokens_map.json", "added_tokens.json"  # older versions wrote these too
OWN_TOKENISER = "chalklm_tokeniser"  # our exports keep ours under this key of SETTINGS
_TRIAL = [("user", "Hello"), ("assistant", "Hello"), ("user", "Hello")]


def read_tokeniser(archive: Archive, warnings: list[str] | None = None) -> Tokeniser:
    try:
        return _read(archive, [] if warnings is None else warnings)
    except UnknownStepError as step:
        raise ChalkError(
            f"The tokeniser of {archive.name} has {step}, which ChalkLM cannot run. Choose another model."
        ) from step


def _read(archive: Archive, warnings: list[str]) -> Tokeniser:
    settings = _optional(archive, SPECIAL_TOKENS) | _optional(archive, SETTINGS)
    described = archive.json(TOKENIZER, dict[str, Any]) if TOKENIZER in archive.sizes else _described(archive, settings)
    if OWN_TOKENISER in settings:
        own, added = tokeniser_from_json(settings[OWN_TOKENISER]), described.get("added_tokens") or []
        if all(token.get("id") in own.specials for token in from_json(list[dict[str, Any]], added, "added_tokens")):
            return own  # no token has been added since the export
    kept = {name: _content(settings[name]) for name in NAMED if settings.get(name)}
    stops = [_optional(archive, member).get("eos_token_id") for member in (GENERATION, CONFIG)]
    kept["stop_ids"] = [n for each in stops for n in (each if isinstance(each, list) else [each]) if n is not None]
    if template := _template(archive, settings):
        kept["chat_template"] = template
    elif plain := _plain_gpt2(described):
        return plain
    tokeniser = PretrainedTokeniser(described, kept)
    try:
        tokeniser.encode_chat(_TRIAL)
    except ChalkError as error:
        warnings.append(f"{error} {archive.name} was opened without it, so it will go on with a text but not chat.")
        return PretrainedTokeniser(described, kept | {"chat_template": None})
    return tokeniser


def no_tokeniser(name: str) -> ChalkError:
    return ChalkError(f"{name} has no {TOKENIZER}. Save its tokeniser beside it, with save_pretrained in transformers.")


def _optional(archive: Archive, member: str) -> dict[str, Any]:
    return archive.json(member, dict[str, Any]) if member in archive.sizes else {}


def _content(token: Any) -> Any:
    return from_json(str, token.get("content") if isinstance(token, dict) else token, "a special token")


def _template(archive: Archive, settings: dict[str, Any]) -> Any:
    if TEMPLATE in archive.sizes:
        return archive.read(TEMPLATE, MAX_JSON_BYTES).decode("utf-8-sig").replace("\r\n", "\n")
    stored = from_json(str | list[dict[str, str]] | None, settings.get("chat_template"), "chat_template")
    if isinstance(stored, list):
        return next((each.get("template") for each in stored if each.get("name") == "default"), None)
    return stored


def _described(archive: Archive, settings: dict[str, Any]) -> dict[str, Any]:
    """What tokenizer.json would say, from the files of a "slow" tokeniser of GPT-2's or Qwen's kind."""
    if VOCABULARY not in archive.sizes:
        raise no_tokeniser(archive.name)
    vocabulary = archive.json(VOCABULARY, dict[str, Any])
    lines = archive.read(MERGES, MAX_JSON_BYTES).decode().splitlines()
    added = {text: {"id": n, "content": text} for text, n in _optional(archive, ADDED_TOKENS).items()}
    if END_OF_TEXT in vocabulary or END_OF_TEXT in added:
        added[END_OF_TEXT] = {"id": vocabulary.get(END_OF_TEXT), "content": END_OF_TEXT, "special": True} | added.get(
            END_OF_TEXT, {}
        )
    listed = from_json(dict[str, dict[str, Any]], settings.get("added_tokens_decoder", {}), "added_tokens_decoder")
    added |= {_content(token): token | {"id": int(number)} for number, token in listed.items()}
    cutter: dict[str, Any] = {
        "type": "ByteLevel",
        "add_prefix_space": bool(settings.get("add_prefix_space")),
        "trim_offsets": True,
    }
    described = {
        "added_tokens": list(added.values()),
        "pre_tokenizer": cutter,
        "decoder": cutter,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": [x for x in lines if x and x[:9] != "#version:"]},
    }
    if str(settings.get("tokenizer_class")).startswith("Qwen2"):
        words = {"type": "Split", "pattern": {"Regex": QWEN_WORDS}, "behavior": "Isolated", "invert": False}
        cutter = {"type": "Sequence", "pretokenizers": [words, cutter | {"use_regex": False}]}
        described |= {"normalizer": {"type": "NFC"}, "pre_tokenizer": cutter}
    return described


def _plain_gpt2(described: dict[str, Any]) -> GPT2Tokeniser | None:
    """GPT-2's own, with nothing added, is stored as the first release stored it."""
    try:
        model, cutter, added = described["model"], described.get("pre_tokenizer") or {}, described.get("added_tokens")
        changed = described.get("normalizer") or cutter.get("add_prefix_space") or not cutter.get("use_regex", True)
        changed = changed or model.get("ignore_merges") or opening_ids(described)
        if (
            changed
            or cutter.get("type") != "ByteLevel"
            or any(token["content"] != END_OF_TEXT for token in added or ())
        ):
            return None
        ids = model["vocab"] | {token["content"]: token["id"] for token in added or ()}
        if END_OF_TEXT not in ids or not ids.keys() >= set(BYTE_CHARACTERS):
            return None
        tokens = sorted(ids, key=ids.__getitem__)
        if [ids[token] for token in tokens] != list(range(len(tokens))):
            raise ValueError("its vocabulary does not number the tokens from 0")
        merges = (merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"])
        return GPT2Tokeniser(tokens, merges)
    except (KeyError, IndexError, TypeError, AttributeError) as error:
        raise ValueError("its tokeniser cannot be read") from error
