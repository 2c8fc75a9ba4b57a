"""Describes each of our tokenisers in the JSON of the `tokenizers` library, with the same ids."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from chalklm.data import Turn
from chalklm.files.foreign.tokeniser_files import OWN_TOKENISER, SETTINGS, TOKENIZER
from chalklm.tokenisers import BPETokeniser, Tokeniser
from chalklm.tokenisers.bpe import WORD_PATTERN, LlamaBPETokeniser
from chalklm.tokenisers.gpt2 import GPT2Tokeniser, visible
from chalklm.tokenisers.peer import PeerBPETokeniser, word_pattern
from chalklm.tokenisers.pretrained import NAMED, PretrainedTokeniser
from chalklm.tokenisers.specials import BOS, EOS, PAD, SPECIALS, TURN_IDS, UNKNOWN

# Other tools read a special token's name as that token wherever it stands, and we never do. So they are given names
# that nobody types, with full-width bars, as DeepSeek's are.
MARKS = {name: f"<\uff5c{name.strip('<|>')}\uff5c>" for name in SPECIALS}


def tokenizer_files(tokeniser: Tokeniser, context: int) -> dict[str, Any]:
    described, settings = _as_it_came(tokeniser) if isinstance(tokeniser, PretrainedTokeniser) else _ours(tokeniser)
    usual = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_max_length": context,
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
    }
    return {TOKENIZER: described, SETTINGS: usual | settings}


def _as_it_came(tokeniser: PretrainedTokeniser) -> tuple[dict[str, Any], dict[str, Any]]:
    """With the first token or the chat template that fine-tuning has taught it."""
    described = tokeniser.described | {"added_tokens": list(map(asdict, tokeniser.added))}
    if (first := first_mark(tokeniser)) and not tokeniser.opening:
        described["post_processor"] = _beginning_with(first, tokeniser.specials[BOS])
    settings = {name: tokeniser.settings[name] for name in NAMED if name in tokeniser.settings}
    return described, settings | ({"chat_template": tokeniser.template} if tokeniser.framing == "conversations" else {})


def _ours(tokeniser: Tokeniser) -> tuple[dict[str, Any], dict[str, Any]]:
    (tokens, merges), marks = _vocabulary(tokeniser), _marks(tokeniser)
    if isinstance(tokeniser, GPT2Tokeniser) and tokeniser.framing == "text":  # just as it came
        marks = [marks[EOS]] * len(marks)
        specials = {marks[EOS]: tokeniser.specials[EOS]}
    else:
        specials = dict(zip(marks, tokeniser.specials, strict=True))
    for mark, special in specials.items():
        tokens[special] = mark
    on_bytes, first = isinstance(tokeniser, BPETokeniser | GPT2Tokeniser), first_mark(tokeniser)
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": True}
    described = {
        "version": "1.0",
        "added_tokens": [{"id": special, "content": mark} | flags for mark, special in specials.items()],
        "pre_tokenizer": word_cutter(tokeniser),
        "post_processor": first and _beginning_with(first, specials[first]),
        "decoder": _bytes(cuts_words=False) if on_bytes else {"type": "Fuse"},
        "model": {
            "type": "BPE",
            "unk_token": None if on_bytes else marks[UNKNOWN],
            "vocab": {token or f"<unused_{number}>": number for number, token in enumerate(tokens)},
            "merges": merges,
        },
    }
    settings: dict[str, Any] = {
        "bos_token": marks[BOS],
        "eos_token": marks[EOS],
        "pad_token": marks[PAD],
        OWN_TOKENISER: tokeniser.to_json(),
    }
    if len(specials) > 1:
        settings["chat_template"] = _chat_template(marks)
    return described, settings


def word_cutter(tokeniser: Tokeniser) -> dict[str, Any] | None:
    if isinstance(tokeniser, PretrainedTokeniser):
        return tokeniser.described.get("pre_tokenizer")
    if isinstance(tokeniser, GPT2Tokeniser):
        return _bytes(cuts_words=True)
    if isinstance(tokeniser, LlamaBPETokeniser):
        digits = {"type": "Digits", "individual_digits": True}
        return {"type": "Sequence", "pretokenizers": [digits, _bytes(cuts_words=True)]}
    if isinstance(tokeniser, BPETokeniser):
        return {"type": "Sequence", "pretokenizers": [_words(WORD_PATTERN), _bytes(cuts_words=False)]}
    return _words(word_pattern(r"\p{P}\p{S}")) if isinstance(tokeniser, PeerBPETokeniser) else None


def first_mark(tokeniser: Tokeniser) -> str | None:
    """The token that goes before every prompt."""
    if isinstance(tokeniser, PretrainedTokeniser):
        opens = tokeniser.opening or tokeniser.framing == "documents"
        return tokeniser.tokens[tokeniser.specials[BOS]] if opens else None
    return None if tokeniser.framing == "text" else _marks(tokeniser)[BOS]


def chat_text(tokeniser: Tokeniser, turns: Sequence[Turn]) -> str:
    """A chat as the exported template lays it out, ending where the reply begins."""
    if isinstance(tokeniser, PretrainedTokeniser):
        return tokeniser.render(turns, prompting=True)
    marks = _marks(tokeniser)
    said = (marks[TURN_IDS[role][0]] + content + marks[TURN_IDS[role][1]] for role, content in turns)
    return marks[BOS] + "".join(said) + marks[TURN_IDS["assistant"][0]]


def _marks(tokeniser: Tokeniser) -> list[str]:
    return [MARKS.get(label, label) for label in map(tokeniser.label, tokeniser.specials)]


def _vocabulary(tokeniser: Tokeniser) -> tuple[list[str], list[tuple[str, str]]]:
    """The tokens by id, and the merges."""
    if isinstance(tokeniser, GPT2Tokeniser):
        return list(tokeniser.tokens), tokeniser.merges
    if isinstance(tokeniser, BPETokeniser):
        tokens = [visible(piece) for piece in tokeniser.pieces]
        return tokens, [(tokens[merge.left], tokens[merge.right]) for merge in tokeniser.merges]
    tokens = [piece.decode("utf-8", "ignore") for piece in tokeniser.pieces]
    return tokens, tokeniser.merges if isinstance(tokeniser, PeerBPETokeniser) else []


def _bytes(*, cuts_words: bool) -> dict[str, Any]:
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": cuts_words}


def _words(pattern: str) -> dict[str, Any]:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def _beginning_with(mark: str, special: int) -> dict[str, Any]:
    start = {"SpecialToken": {"id": mark, "type_id": 0}}
    first, second = ({"Sequence": {"id": part, "type_id": 0}} for part in "AB")
    return {
        "type": "TemplateProcessing",
        "single": [start, first],
        "pair": [start, first, start, second],
        "special_tokens": {mark: {"id": mark, "ids": [special], "tokens": [mark]}},
    }


def _chat_template(marks: list[str]) -> str:
    pairs = {role: [marks[start], marks[end]] for role, (start, end) in TURN_IDS.items()}
    turns = json.dumps(pairs, ensure_ascii=False)
    return (
        f"{{% set marks = {turns} %}}{{{{ bos_token }}}}"
        "{% for turn in messages %}{{ marks[turn.role][0] + turn.content + marks[turn.role][1] }}{% endfor %}"
        "{{ marks.assistant[0] if add_generation_prompt else eos_token }}"
    )
