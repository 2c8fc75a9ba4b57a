"""Trains the ready models on the starter texts, into app/models. It needs the package's dependencies and `npm ci`."""

import argparse
import asyncio
import re
import sys
from collections.abc import Sequence

import numpy as np

from cache import ROOT
from ready_chat import exchanges
from starters import STARTERS

sys.path.insert(0, str(ROOT / "app" / "py"))

from chalklm.backends import open_backend
from chalklm.data import Document, Text, Turn, build_corpus, texts_of
from chalklm.files.checkpoint import Checkpoint, write_checkpoint
from chalklm.files.saving import replacing
from chalklm.models import GPT
from chalklm.tokenisers import BPETokeniser
from chalklm.training.presets import plan_run
from chalklm.training.run import Run

# A book of 1851 uses words that a model handed to children should not learn.
UNFIT = re.compile(r"(?i)\b(nigg|negro|savage|cannibal|squaw|darky|dago|blackling)")
PLAIN_MARKS = str.maketrans("‘’“”", "''\"\"")  # as pupils type them


def starter(name: str) -> str:
    return next(make for found, *_, make in STARTERS if found == name)()


def book() -> str:
    paragraphs = (" ".join(paragraph.split()) for paragraph in starter("moby-dick").split("\n\n"))
    return "\n\n".join(paragraph for paragraph in paragraphs if not UNFIT.search(paragraph)).translate(PLAIN_MARKS)


def story() -> list[Document]:
    return [book()]


def conversations() -> list[Document]:
    pairs = exchanges(book(), starter("names").split(), count=60_000, seed=0)
    return [(Turn("user", question), Turn("assistant", answer)) for question, answer in pairs]


async def train(name: str, documents: Sequence[Document], context: int, steps: int, backend: str) -> None:
    """The weights are stored as f16, which keeps the file under 1 MB."""
    tokeniser = BPETokeniser.train(texts_of(documents), 640)
    shape = {"layers": 3, "heads": 3, "width": 96, "context": context}
    schedule = {"steps": steps, "batch": 2048 // context, "validate_every": 0}
    config, settings = plan_run("tiny", "default", tokeniser.size, shape | schedule)
    model = GPT(config).initialise(settings.seed)
    corpus = build_corpus(documents, tokeniser, context=context, validation_fraction=0.02)
    run = Run(model, tokeniser, backend=await open_backend(backend)).begin(Text(name, []), corpus, settings)
    async for progress in run.train():
        print(f"\r{name}: step {progress.step} of {steps}, loss {progress.loss:.3f}", end="", flush=True)
    print(f", validation {(await run.score()).loss:.3f}")
    weights = {path: array.astype(np.float16) for path, array in (await model.read_weights()).items()}
    with replacing(ROOT / "app" / "models" / f"{name}.zip") as stream:
        write_checkpoint(stream, Checkpoint(model.config, tokeniser, weights, name))


def main() -> None:
    recipes = {"helper": (conversations, 64, 2000), "whale": (story, 128, 1500)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=recipes)
    parser.add_argument("--backend", default="numpy")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else recipes:
        documents, context, steps = recipes[name]
        asyncio.run(train(name, documents(), context, steps, arguments.backend))


if __name__ == "__main__":
    main()
