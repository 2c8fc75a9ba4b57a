"""Tiny random models of the Llama family, and tokenisers of each kind, which `transformers` makes and saves."""

import json

import tokenizers
import torch
import transformers
from tokenizers import AddedToken, Regex, decoders, normalizers, processors
from tokenizers import pre_tokenizers as cuts

from chalklm.tokenisers.described import LLAMA3_WORDS
from tests.foreign.samples import UNICODE
from tests.small import TEXT

SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 40,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 128,
}
MARKS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
TEMPLATE = """{{- bos_token if bos_token is defined }}
{%- for message in messages %}
    {%- if loop.first and message.role != 'system' %}{{ '<|im_start|>system\\nBe kind<|im_end|>\\n' }}{% endif %}
    {{- '<|im_start|>' + message['role'] + '\\n' + message.content | trim + '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"""
TOKENISERS = "smollm2", "qwen", "llama3", "llama2", "metaspace"


def make_tokeniser(kind="smollm2", template=TEMPLATE):
    on_bytes = kind not in ("llama2", "metaspace")
    made = tokenizers.Tokenizer(tokenizers.models.BPE(byte_fallback=not on_bytes, ignore_merges=kind == "llama3"))
    made.decoder = decoders.ByteLevel() if on_bytes else decoders.ByteFallback()
    if kind == "smollm2":
        made.pre_tokenizer = cuts.Sequence([cuts.Digits(True), cuts.ByteLevel(False)])
    elif on_bytes:
        words = LLAMA3_WORDS if kind == "llama3" else transformers.models.qwen2.tokenization_qwen2.PRETOKENIZE_REGEX
        made.pre_tokenizer = cuts.Sequence(
            [cuts.Split(Regex(words), "isolated"), cuts.ByteLevel(False, use_regex=False)]
        )
        made.normalizer = normalizers.NFC() if kind == "qwen" else None
    elif kind == "llama2":
        made.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    else:
        made.pre_tokenizer = cuts.Metaspace(prepend_scheme="first", split=False)
    alphabet = {"initial_alphabet": cuts.ByteLevel.alphabet()} if on_bytes else {"limit_alphabet": 60}
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=400, special_tokens=MARKS, show_progress=False, **alphabet)
    made.train_from_iterator([TEXT, *UNICODE * 2], trainer)
    described = json.loads(made.to_str())
    vocabulary, merges = described["model"]["vocab"], described["model"]["merges"]
    for token in ["zebra"] if on_bytes else [f"<0x{byte:02X}>" for byte in range(256)]:
        vocabulary[token] = len(vocabulary)
    if kind in ("llama3", "llama2"):  # these were converted from ranks, so a merge may use a later one's result
        vocabulary |= {"zq": len(vocabulary), "zqz": len(vocabulary) + 1}
        vocabulary |= {letter: len(vocabulary) + n for n, letter in enumerate({"z", "q"} - vocabulary.keys())}
        merges += [["zq", "z"], ["z", "q"]]
    made = tokenizers.Tokenizer.from_str(json.dumps(described))
    made.add_tokens(
        [AddedToken("<think>", normalized=False), AddedToken("[gap]", lstrip=True, rstrip=True, normalized=False)]
    )
    made.add_tokens([AddedToken("moss", single_word=True, normalized=on_bytes)])
    named = {"eos_token": "<|im_end|>"}
    if kind in ("llama3", "llama2"):
        made.post_processor = processors.TemplateProcessing(f"{MARKS[0]} $A", special_tokens=[(MARKS[0], 0)])
        named["bos_token"] = MARKS[0]
    return transformers.PreTrainedTokenizerFast(tokenizer_object=made, chat_template=template, **named)


def save_llama(folder, kind="llama", dtype="float32", shard="1GB", tokeniser=None, spread=0.3, **options):
    """Gives the model as it is read back in f32, and its tokeniser from the `tokenizers` library."""
    tokeniser = tokeniser or make_tokeniser()
    marks = {"vocab_size": len(tokeniser), "bos_token_id": 0, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(kind, **SHAPE | marks | options)
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for name, weight in model.named_parameters():
        torch.nn.init.normal_(weight, mean=float("norm" in name), std=spread)
    model.to(getattr(torch, dtype)).save_pretrained(folder, max_shard_size=shard)
    tokeniser.save_pretrained(folder)
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32), tokeniser.backend_tokenizer
