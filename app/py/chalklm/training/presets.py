"""Sizes and recipes that need no tuning."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from chalklm.aliases import current_names
from chalklm.errors import ChalkError
from chalklm.models import GPTConfig
from chalklm.models.config import LLAMA
from chalklm.tokenisers.bpe import BPETokeniser, LlamaBPETokeniser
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


PRESETS = {
    "mini": Preset(layers=1, heads=2, width=32, context=16, batch=16, steps=2000),
    "tiny": Preset(layers=2, heads=2, width=64, context=64, batch=16, steps=2000),
    "small": Preset(layers=4, heads=4, width=192, context=128, batch=16, steps=1000),
    "base": Preset(layers=6, heads=4, width=256, context=128, batch=32, steps=1000),
    "baby": Preset(layers=6, heads=6, width=384, context=256, batch=64, steps=600, dropout=0.1),
}

_MUON: dict[str, Any] = {
    "tied": False,
    "start": "quiet",
    "norm_epsilon": 1e-6,
    "optimiser": "muon",
    "learning_rate": 0.025,
    "embedding_factor": 0.25,
    "other_factor": 0.2,
    "momentum": 0.9,
    "beta1": 0.8,
    "beta2": 0.95,
    "warmup": 0,
    "decay": 1.0,
}
# Changes to the defaults of GPTConfig and TrainSettings. v1 and v2 are the classic recipes, with AdamW.
# llama is the one that llama.cpp and Ollama can run. It has no norm after its embedding, so that must grow fast.
RECIPES: dict[str, dict[str, Any]] = {
    "default": {**_MUON, "embedding_norm": True, "muon_rounds": 4, "weight_decay": 0.03},
    "llama": {**_MUON, **LLAMA, "qk_norm": False, "mlp_factor": 3, "embedding_factor": 2.0},
    "v1": {"norm_gain": True, "activation": "gelu", "qk_norm": False},
    "v2": {},
}


def plan_run(
    preset: str, recipe: str, vocab_size: int, changes: Mapping[str, Any] | None = None, characters: int | None = None
) -> tuple[GPTConfig, TrainSettings]:
    """`changes` are to fields of either result. Given the length of the text, the recipes with Muon allow for it.

    The vocabulary is padded to a multiple of 4, which shaders read fastest.
    """
    for kind, name, known in (("preset", preset, PRESETS), ("recipe", recipe, RECIPES)):
        if name not in known:
            raise ChalkError(f"There is no {kind} called {name!r:.40}. Choose one of {', '.join(known)}.")
    changes = current_names(changes or {})
    model, training = ({f.name for f in fields(kind)} - {"vocab_size"} for kind in (GPTConfig, TrainSettings))
    for name in changes.keys() - model - training:
        raise ChalkError(f"There is no setting called {name!r:.40}.")
    wanted = {**asdict(PRESETS[preset]), **RECIPES[recipe], **changes}
    config = GPTConfig(vocab_size + -vocab_size % 4, **{name: wanted[name] for name in wanted.keys() & model})
    settings = TrainSettings(**{name: wanted[name] for name in wanted.keys() & training})
    if recipe in ("default", "llama"):
        if "head_factor" not in changes:  # a step moves each logit by about rate x width
            settings = replace(settings, head_factor=round(min(24 / config.width, 1.0), 3))
        passes = settings.steps * settings.batch * config.context / characters if characters else 0
        if characters and passes > 6 and _block_weights(config) > 2 * characters:  # it would learn the text by heart
            if "dropout" not in changes and (passes > 12 or not config.dropout):
                config = replace(config, dropout=0.2)
            settings = replace(settings, weight_decay=changes.get("weight_decay", 0.1))
    return config, settings


def tokeniser_kind(recipe: str, chosen: str) -> str:
    """The llama recipe's BPE cuts words in a way that llama.cpp knows."""
    return LlamaBPETokeniser.kind if recipe == "llama" and chosen == BPETokeniser.kind else chosen


def _block_weights(config: GPTConfig) -> int:
    matrices = 3 if config.architecture == "llama" else 2  # in an MLP
    return config.layers * (4 * config.width + matrices * config.inner_width) * config.width
