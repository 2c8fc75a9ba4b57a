"""Small checkpoints of ours to export, with every kind of tokeniser."""

from dataclasses import replace

import chalklm
from chalklm.files.adapters import SavedAdapter
from chalklm.files.checkpoint import Checkpoint, write_checkpoint
from chalklm.models import make_model
from chalklm.tokenisers import BPETokeniser, CharTokeniser
from chalklm.tokenisers.bpe import LlamaBPETokeniser
from chalklm.tokenisers.gpt2 import BYTE_CHARACTERS, END_OF_TEXT, GPT2Tokeniser
from chalklm.tokenisers.peer import PeerBPETokeniser
from chalklm.training.presets import plan_run
from tests.foreign.samples import UNICODE, finished, random_weights
from tests.small import TEXT

TYPED = "a <eos> <bos><unk><pad> <|user_start|>  1 'tis\n\n\tthe " + "cat" * 12
TEXTS = [TEXT[:60], TYPED, *UNICODE]
LETTERS = sorted(set("".join(TEXTS)))
JOINS = [("t", "h"), (" ", "th"), (" th", "e"), (".", "."), ("o", " "), ("\n", "\n"), ("_", "_"), ("a", "_")]
TOKENISERS = {
    "char": lambda: CharTokeniser([*LETTERS, "", ""]),
    "bpe": lambda: BPETokeniser.train([TEXT, *UNICODE * 2], 401),
    "llama-bpe": lambda: LlamaBPETokeniser.train([TEXT, *UNICODE * 2, *TEXTS[1:2] * 2], 501),
    "genai-bpe": lambda: PeerBPETokeniser([*LETTERS, *map("".join, JOINS)], JOINS),
    "gpt2": lambda: GPT2Tokeniser([*BYTE_CHARACTERS, "th", "Ġth", END_OF_TEXT], [("t", "h"), ("Ġ", "th")]),
}
PROMPT = "the cat saw the"
AS_GPT2 = {"norm": "layer", "position": "learned", "bias": True}
QWEN2, QWEN3 = {"qkv_bias": True, "kv_heads": 1, "rope_base": 500}, {"qk_norm": True, "head_size": 12, "tied": True}
LLAMA3 = {"rope_scaling": "llama3", "rope_factor": 4, "rope_context": 8, "rope_slow": 0.5, "kv_heads": 1}
YARN = {"rope_scaling": "yarn", "rope_factor": 4, "rope_context": 16, "rope_fast": 32, "rope_gain": 1.3}


def save(path, recipe="v2", kind="char", framing="text", adapter=False, **changes):
    tokeniser = TOKENISERS[kind]().framed(framing)
    config, _ = plan_run("tiny", recipe, tokeniser.size)
    model = make_model(replace(config, **{"context": 16, "width": 16} | changes))
    checkpoint = Checkpoint(model.config, tokeniser, random_weights(model))
    if adapter:
        made = model.adapters.create("style", rank=2, alpha=3, weights=["*"])
        made.write_weights(random_weights(made))
        model.adapters.attach("style")
        checkpoint.adapters = [finished(SavedAdapter.of(model, "style"))]
    with path.open("wb") as stream:
        write_checkpoint(stream, checkpoint)
    return chalklm.load(path, backend="numpy"), tokeniser
