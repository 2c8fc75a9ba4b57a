"""Small checkpoints of ours to export, with every kind of tokeniser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import chalklm
from chalklm.files.adapters import SavedAdapter
from chalklm.files.checkpoint import Checkpoint, write_checkpoint
from chalklm.models import GPT
from chalklm.tokenisers import BPETokeniser, CharTokeniser
from chalklm.tokenisers.gpt2 import BYTE_CHARACTERS, END_OF_TEXT, GPT2Tokeniser
from chalklm.tokenisers.peer import PeerBPETokeniser
from chalklm.training import plan_run
from tests.foreign.samples import UNICODE, random_weights
from tests.small import TEXT

TEXTS = [TEXT[:60], *UNICODE]
LETTERS = sorted(set("".join(TEXTS)))
JOINS = [("t", "h"), (" ", "th"), (" th", "e"), (".", "."), ("o", " "), ("\n", "\n"), ("_", "_"), ("a", "_")]
TOKENISERS = {
    "char": lambda: CharTokeniser([*LETTERS, "", ""]),
    "bpe": lambda: BPETokeniser.train([TEXT, *UNICODE * 2], 401),
    "genai-bpe": lambda: PeerBPETokeniser([*LETTERS, *map("".join, JOINS)], JOINS),
    "gpt2": lambda: GPT2Tokeniser([*BYTE_CHARACTERS, "th", "Ġth", END_OF_TEXT], [("t", "h"), ("Ġ", "th")]),
}
PROMPT = "the cat saw the"


def save(path, recipe="v2", kind="char", framing="text", adapter=False, **changes):
    tokeniser = TOKENISERS[kind]().framed(framing)
    config, _ = plan_run("tiny", recipe, tokeniser.size)
    model = GPT(replace(config, **{"context": 16, "width": 16} | changes))
    checkpoint = Checkpoint(model.config, tokeniser, random_weights(model))
    if adapter:
        made = model.adapters.create("style", rank=2, alpha=3, weights=["*"])
        made.write_weights(random_weights(made))
        model.adapters.attach("style")
        with ThreadPoolExecutor(1) as thread:  # Playwright may be running an event loop in this one
            checkpoint.adapters = [thread.submit(asyncio.run, SavedAdapter.of(model, "style")).result()]
    with path.open("wb") as stream:
        write_checkpoint(stream, checkpoint)
    return chalklm.load(path, backend="numpy"), tokeniser
