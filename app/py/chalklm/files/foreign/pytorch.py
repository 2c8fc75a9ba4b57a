"""Writes a model as plain PyTorch: its file, its weights, its tokeniser, and a script that trains it."""

from pathlib import Path

import numpy as np

from chalklm.errors import ChalkError
from chalklm.files.checkpoint import CONFIG, WEIGHTS
from chalklm.files.foreign.layout import Tensors, whole
from chalklm.files.foreign.tokeniser_files import TOKENIZER
from chalklm.files.foreign.tokenizers import tokenizer_files
from chalklm.files.streaming import Files, json_files
from chalklm.models import GPTConfig, LanguageModel
from chalklm.tokenisers import Tokeniser
from chalklm.tokenisers.specials import EOS

_TABLES = ("embedding", "positions", "head")


def pytorch_architecture(config: GPTConfig) -> str:
    if config.architecture != "gpt":
        raise ChalkError("The plain PyTorch file is a GPT, and this model is a Llama. Export it for transformers.")
    return "GPT"


def pytorch_files(model: LanguageModel, tokeniser: Tokeniser, half: bool) -> Files:
    config = model.config
    layout = {name + ".weight" * (name in _TABLES): whole(name, config.vocab_size) for name in model.parameters()}
    tokens = {
        "end": None if tokeniser.framing == "text" else tokeniser.specials[EOS],
        "never": [*np.flatnonzero(~tokeniser.allowed()).tolist(), *range(tokeniser.size, config.vocab_size)],
    }
    described = tokenizer_files(tokeniser, config.context)[TOKENIZER]
    records = json_files({CONFIG: config.stored(), TOKENIZER: described, "tokens.json": tokens})
    code = {name: (Path(__file__).with_name("plain") / name).read_bytes() for name in ("model.py", "train.py")}
    return {**records, **code, WEIGHTS: Tensors(model, layout).safetensors(half, {"format": "pt"})}
