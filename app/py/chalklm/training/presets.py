"""Sizes and recipes that need no tuning."""

from dataclasses import dataclass, field
from typing import Any

from chalklm.errors import ChalkError
from chalklm.models import GPTConfig
from chalklm.training.settings import TrainSettings


@dataclass(frozen=True)
class Preset:
    layers: int
    heads: int
    width: int
    context: int
    batch: int
    steps: int
    dropout: float = 0.0


@dataclass(frozen=True)
class Recipe:
    """Changes to the defaults of GPTConfig and TrainSettings."""

    model: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)


PRESETS = {
    "mini": Preset(layers=1, heads=2, width=32, context=16, batch=16, steps=2000),
    "tiny": Preset(layers=2, heads=2, width=64, context=64, batch=16, steps=2000),
    "small": Preset(layers=4, heads=4, width=192, context=128, batch=16, steps=1000),
    "base": Preset(layers=6, heads=4, width=256, context=128, batch=32, steps=1000),
    "baby": Preset(layers=6, heads=6, width=384, context=256, batch=64, steps=1000, dropout=0.2),
}

RECIPES = {
    "default": Recipe(
        {"embedding_norm": True, "tied": False, "start": "quiet", "norm_epsilon": 1e-6},
        {
            "optimiser": "muon",
            "rate": 0.025,
            "embedding_factor": 0.25,
            "head_factor": 0.1,
            "other_factor": 0.2,
            "momentum": 0.9,
            "beta1": 0.8,
            "beta2": 0.95,
            "warmup": 0,
            "decay": 1.0,
            "weight_decay": 0.1,
        },
    ),
    "v1": Recipe({"norm_gain": True, "activation": "gelu", "qk_norm": False}),
    "v2": Recipe(),
}


def plan_run(preset: str, recipe: str, vocab_size: int) -> tuple[GPTConfig, TrainSettings]:
    """The vocabulary is padded to a multiple of 4, which shaders read fastest."""
    for kind, name, known in (("preset", preset, PRESETS), ("recipe", recipe, RECIPES)):
        if name not in known:
            raise ChalkError(f"There is no {kind} called {name!r}. Choose one of {', '.join(known)}.")
    size, changes = PRESETS[preset], RECIPES[recipe]
    padded = vocab_size + -vocab_size % 4
    config = GPTConfig(padded, size.context, size.layers, size.heads, size.width, dropout=size.dropout, **changes.model)
    return config, TrainSettings(size.steps, size.batch, **changes.training)
