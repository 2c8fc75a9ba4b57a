"""Finds out whether a model's scores depend on the very tokens that it is meant to guess."""

import contextlib
from dataclasses import replace

import numpy as np

from chalklm.backends import open_backend
from chalklm.generation import Generator
from chalklm.models import GPTConfig, make_model
from chalklm.models.module import count_parameters

MOST_LAYERS, MOST_TOKENS, MOST_PARAMETERS = 2, 16, 5_000_000  # the trial takes a moment on NumPy


async def looks_ahead(config: GPTConfig, source: str) -> bool:
    """Tries two texts that begin alike on a short, shallow model. False also if even that is too large to try."""
    config = replace(config, layers=min(config.layers, MOST_LAYERS), context=min(config.context, MOST_TOKENS))
    model, noise = make_model(config, source), np.random.default_rng(0)
    if count_parameters(model) > MOST_PARAMETERS or config.context < 2:
        return False
    for weight in model.parameters().values():  # one that starts at zero would hide what comes before it
        weight.write(weight.value + noise.standard_normal(weight.shape, np.float32) / config.width**0.5)
    ids, half = noise.integers(config.vocab_size, size=config.context), config.context // 2
    other = np.concatenate([ids[:half], (ids[half:] + 1) % config.vocab_size])
    with contextlib.closing(Generator(model, await open_backend("numpy"), use_cache=False)) as generator:
        first, second = [(await generator.logits(text))[:half] for text in (ids, other)]
    return bool(np.abs(first - second).max() > 1e-4 * np.abs(first).max())
