"""Describes each of our tokenisers in the JSON of the `tokenizers` library, with the same ids."""

import json
from typing import Any

from chalklm.files.foreign.gpt2 import TOKENIZER
from chalklm.tokenisers import BPETokeniser, Tokeniser
from chalklm.tokenisers.bpe import WORD_PATTERN
from chalklm.tokenisers.gpt2 import GPT2Tokeniser, visible
from chalklm.tokenisers.peer import PeerBPETokeniser, word_pattern
from chalklm.tokenisers.specials import BOS, EOS, PAD, TURN_IDS, UNKNOWN


def tokenizer_files(tokeniser: Tokeniser, context: int) -> dict[str, Any]:
    tokens, merges, cutter = _parts(tokeniser)
    marks = [tokeniser.label(special) for special in tokeniser.specials]
    if isinstance(tokeniser, GPT2Tokeniser) and tokeniser.framing == "text":  # just as it came
        marks = [marks[EOS]] * len(marks)
        specials = {marks[EOS]: tokeniser.specials[EOS]}
    else:
        specials = dict(zip(marks, tokeniser.specials, strict=True))
    for mark, special in specials.items():
        tokens[special] = mark
    on_bytes = isinstance(tokeniser, BPETokeniser | GPT2Tokeniser)
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": True}
    described = {
        "version": "1.0",
        "added_tokens": [{"id": special, "content": mark} | flags for mark, special in specials.items()],
        "pre_tokenizer": cutter,
        "post_processor": None if tokeniser.framing == "text" else _beginning_with(marks[BOS], specials[marks[BOS]]),
        "decoder": _bytes(cuts_words=False) if on_bytes else {"type": "Fuse"},
        "model": {
            "type": "BPE",
            "unk_token": None if on_bytes else marks[UNKNOWN],
            "vocab": {token or f"<unused_{number}>": number for number, token in enumerate(tokens)},
            "merges": merges,
        },
    }
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_max_length": context,
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
        "bos_token": marks[BOS],
        "eos_token": marks[EOS],
        "pad_token": marks[PAD],
    }
    if len(specials) > 1:
        settings["chat_template"] = _chat_template(marks)
    return {TOKENIZER: described, "tokenizer_config.json": settings}


def _parts(tokeniser: Tokeniser) -> tuple[list[str], list[tuple[str, str]], dict[str, Any] | None]:
    """The tokens by id, the merges, and what cuts a text into words."""
    if isinstance(tokeniser, GPT2Tokeniser):
        return list(tokeniser.tokens), tokeniser.merges, _bytes(cuts_words=True)
    if isinstance(tokeniser, BPETokeniser):
        tokens = [visible(piece) for piece in tokeniser.pieces]
        cutter = {"type": "Sequence", "pretokenizers": [_words(WORD_PATTERN), _bytes(cuts_words=False)]}
        return tokens, [(tokens[merge.left], tokens[merge.right]) for merge in tokeniser.merges], cutter
    tokens = [piece.decode("utf-8", "ignore") for piece in tokeniser.pieces]
    if isinstance(tokeniser, PeerBPETokeniser):
        return tokens, tokeniser.merges, _words(word_pattern(r"\p{P}\p{S}"))
    return tokens, [], None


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
    turns = json.dumps({role: [marks[start], marks[end]] for role, (start, end) in TURN_IDS.items()})
    return (
        f"{{% set marks = {turns} %}}{{{{ bos_token }}}}"
        "{% for turn in messages %}{{ marks[turn.role][0] + turn.content + marks[turn.role][1] }}{% endfor %}"
        "{{ marks.assistant[0] if add_generation_prompt else eos_token }}"
    )
