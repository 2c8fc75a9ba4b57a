"""Models and runs small enough for any test."""

import io
from dataclasses import replace

import numpy as np

from chalklm.commands import data, device
from chalklm.commands.session import Session
from chalklm.data import Text, build_corpus
from chalklm.files.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from chalklm.graph import Graph
from chalklm.models import GPT, make_model
from chalklm.tokenisers import CharTokeniser
from chalklm.training.loop import Loop
from chalklm.training.presets import plan_run
from chalklm.training.run import Run

TEXT = "".join(f"the {a} {b} the {c}.\n" for a in ("cat", "dog") for b in ("saw", "bit") for c in ("hen", "ox")) * 12
TOKENISER = CharTokeniser.train([TEXT])
CORPUS = build_corpus([TEXT], TOKENISER)


BIGRAM = """
from chalklm.models import LanguageModel, Parameter
from chalklm.optimisers import Optimiser

class Bigram(LanguageModel):
    def __init__(self, config):
        super().__init__(config)
        self.table = Parameter(config.vocab_size, config.vocab_size, std=1.0)

    def forward(self, ids):
        return self.table[ids]

class Descent(Optimiser):
    def update(self, gradients, rate, step):
        return {weight: weight - rate * gradients[name] for name, weight in self.parameters.items()}
"""


def small_model(recipe="v2", kind=GPT, vocabulary=TOKENISER.size, **changes):
    config, _ = plan_run("tiny", recipe, vocabulary)
    return kind(replace(config, **{"context": 16, "width": 16, "layers": 2} | changes)).initialise(0)


def small_run(backend, recipe="v2", model=None, corpus=CORPUS, loop=None, **changes):
    _, settings = plan_run("tiny", recipe, TOKENISER.size)
    settings = replace(settings, **{"steps": 8, "batch": 4, "precision": "f32", "validate_every": 0} | changes)
    run = Run(model or small_model(recipe), TOKENISER, loop=Loop(loop), backend=backend)
    return run.begin(Text("rhyme", [TEXT]), corpus, settings)


def descending(backend, corpus=CORPUS, **settings):
    model = small_model(kind=lambda config: make_model(config, BIGRAM))
    return small_run(backend, model=model, corpus=corpus, **{"steps": 1, "learning_rate": 1, "clip": 0} | settings)


async def reopened(run):
    """From the bytes of its checkpoint, on the same text and back end."""
    write_checkpoint(file := io.BytesIO(), await Checkpoint.of(run))
    other = read_checkpoint(file, "model.zip").restored(run_code=True)
    other.corpus, other.backend = run.corpus, run.backend
    return other


async def reading(text=TEXT):
    """A session on NumPy, with a text to learn from."""
    session = Session()
    await device.open(session, "numpy")
    await data.load(session, [data.File("rhyme.txt", text.encode())])
    return session


async def train(run, until=None):
    return [progress async for progress in run.train(until)]


async def drawn(generator, *arguments, **options):
    return [token async for ids in generator.generate(*arguments, **options) for token in ids]


def assert_same(first, second, tolerance=0.0):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], rtol=0, atol=tolerance, equal_nan=False, err_msg=name)


def graph_from(outputs, updates=None):
    """For tensors that need no input."""
    return Graph(
        {name: x.node for name, x in outputs.items()}, {s.variable: x.node for s, x in (updates or {}).items()}
    )
