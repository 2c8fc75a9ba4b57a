"""Models and runs small enough for any test."""

from dataclasses import replace

import numpy as np

from chalklm.commands import data, device
from chalklm.commands.session import Session
from chalklm.data import build_corpus
from chalklm.models import GPT
from chalklm.tokenisers import CharTokeniser
from chalklm.training import Trainer, plan_run

TEXT = "".join(f"the {a} {b} the {c}.\n" for a in ("cat", "dog") for b in ("saw", "bit") for c in ("hen", "ox")) * 12
TOKENISER = CharTokeniser.train([TEXT])
CORPUS = build_corpus([TEXT], TOKENISER)


def small_model(recipe="v2", kind=GPT, vocabulary=TOKENISER.size, **changes):
    config, _ = plan_run("tiny", recipe, vocabulary)
    return kind(replace(config, **{"context": 16, "width": 16, "layers": 2} | changes)).initialise(0)


def small_trainer(backend, recipe="v2", model=None, corpus=CORPUS, **changes):
    _, settings = plan_run("tiny", recipe, TOKENISER.size)
    settings = replace(settings, **{"steps": 8, "batch": 4, "precision": "f32", "validate_every": 0} | changes)
    return Trainer(model or small_model(recipe), corpus, settings, backend, byte_lengths=TOKENISER.byte_lengths())


async def reading(text=TEXT):
    """A session on NumPy, with a text to learn from."""
    session = Session()
    await device.open(session, "numpy")
    await data.load(session, [data.File("rhyme.txt", text.encode())])
    return session


async def train(trainer, until=None):
    return [progress async for progress in trainer.run(until)]


async def drawn(generator, *arguments, **options):
    return [token async for ids in generator.generate(*arguments, **options) for token in ids]


def assert_same(first, second, tolerance=0.0):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], rtol=0, atol=tolerance, equal_nan=False, err_msg=name)
