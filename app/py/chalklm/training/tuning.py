"""Fine-tuning: a trained model goes on learning from new text, in all its weights or in a few."""

import glob
import re
from dataclasses import dataclass
from typing import Literal, TypeVar

from chalklm.checks import check_fields
from chalklm.models import LanguageModel
from chalklm.models.copying import copy_model
from chalklm.training.settings import TrainSettings

Model = TypeVar("Model", bound=LanguageModel)
LONGEST_WINDOW = 256  # unless the settings ask for more


@dataclass(frozen=True)
class Tuning:
    mode: Literal["lora", "last-layer", "full"] = "lora"
    adapter: str = "tuned"  # for LoRA. One of this name is made, or trained further if the model has it
    rank: int = 8
    alpha: float = 16.0
    weights: tuple[str, ...] = ("*",)  # globs: the matrices that a new adapter covers

    def __post_init__(self) -> None:
        check_fields(self)


def last_layer(model: LanguageModel) -> tuple[str, ...]:
    """Globs for the last block, whatever follows it, and the table that scores the next token."""
    parameters = model.parameters()
    names = list(parameters)
    blocks = [found[0] for name in names if (found := re.match(r".*?\.\d+\.", name))]
    first = next(n for n, name in enumerate(names) if name.startswith(blocks[-1])) if blocks else len(names) - 1
    tied = not any(parameter.role == "head" for parameter in parameters.values())
    tables = [name for name, parameter in parameters.items() if tied and parameter.role == "embedding"][:1]
    return tuple(glob.escape(name) for name in dict.fromkeys([*tables, *names[first:]]))


def tuning_settings(model: LanguageModel, tuning: Tuning) -> TrainSettings:
    """Defaults that suit the mode. A wider model needs smaller steps, and an adapter larger ones."""
    config = model.config
    return TrainSettings(
        steps=300,
        batch=8 if config.width < 512 else 2,
        rate=float(f"{(0.5 if tuning.mode == 'lora' else 0.15) / max(config.width, 32):.1g}"),
        weight_decay=0.0,
        window=LONGEST_WINDOW if config.context > LONGEST_WINDOW else None,
        trainable=last_layer(model) if tuning.mode == "last-layer" else None,
    )


async def prepare_tuning(model: Model, tuning: Tuning, settings: TrainSettings) -> Model:
    """A copy of the model that is ready to train. `model` stays as it is, and they share the frozen weights.

    Adapters that are not being trained are detached in the copy.
    """
    if tuning.mode != "lora":
        tuned = await copy_model(model, model.matching(settings.trainable or ["*"]).values())
        tuned.adapters.detach()
        return tuned
    known = model.adapters.get(tuning.adapter)
    tuned = await copy_model(model, known.parameters().values() if known else ())
    if known is None:
        tuned.adapters.create(tuning.adapter, tuning.rank, tuning.alpha, tuning.weights, settings.seed)
    tuned.adapters.attach(tuning.adapter)
    return tuned
