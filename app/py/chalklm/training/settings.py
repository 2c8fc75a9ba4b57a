"""How to train."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from chalklm.checks import check_fields
from chalklm.errors import ChalkError
from chalklm.models import GPTConfig

RANGES: dict[str, tuple[float, float]] = {
    **dict.fromkeys(("embedding_factor", "head_factor", "other_factor", "clip"), (0, 1000)),
    **dict.fromkeys(("decay", "final_rate", "label_smoothing"), (0, 1)),
    **dict.fromkeys(("beta1", "beta2", "momentum"), (0, 0.9999)),
    **dict.fromkeys(("warmup", "validate_every"), (0, 10**7)),
    **dict.fromkeys(("batch", "accumulate"), (1, 4096)),
    "steps": (1, 10**7),
    "seed": (0, 2**32 - 1),
    "learning_rate": (0, 100),
    "weight_decay": (0, 10),
    "window": (1, 2**15),
    "beta": (0, 1000),
    "group": (2, 256),
    "answer_tokens": (1, 2**15),
    "muon_rounds": (1, 5),
}


@dataclass(frozen=True)
class TrainSettings:
    steps: int = 1000
    batch: int = 16
    seed: int = 0
    optimiser: Literal["adamw", "muon"] = "adamw"
    learning_rate: float = 2e-3
    embedding_factor: float = 1.0  # multiples of the learning rate: for the embedding,
    head_factor: float = 1.0  # for an untied head,
    other_factor: float = 1.0  # and for whatever else AdamW moves
    warmup: int = 100  # steps; at most a tenth of the run
    decay: float = 0.7  # the last share of the run, over which the learning rate falls in a straight line
    final_rate: float = 0.0  # as a share of the learning rate
    beta1: float = 0.9
    beta2: float = 0.99
    momentum: float = 0.95  # Muon's
    weight_decay: float = 0.1
    clip: float = 1.0  # the largest gradient norm; 0 is no limit
    label_smoothing: float = 0.0
    validate_every: int | None = None  # steps; None is twenty times a run, 0 is never
    precision: Literal["auto", "f32", "mixed"] = "auto"
    recompute: bool | None = None  # gradient checkpointing; None is when memory calls for it
    accumulate: int | None = None  # the micro-batches that a batch is cut into; None is as few as fit
    window: int | None = None  # tokens in each text of a batch; None is the model's whole context
    trainable: tuple[str, ...] | None = None  # globs; None is the attached adapter, or else every weight
    orthogonal: bool = False  # take from each gradient the part that only scales its weight
    keep_best: bool = False  # keep a copy of the weights with the lowest validation loss
    beta: float = 0.1  # in DPO and reinforcement learning, how strongly the model is held to its reference
    group: int = 8  # in reinforcement learning, the answers that are drawn for each question of the batch
    answer_tokens: int = 32  # and the most tokens in each
    muon_rounds: int = 5  # of Newton-Schulz iteration

    def __post_init__(self) -> None:
        check_fields(self, **RANGES)
        if (globs := self.trainable) is not None:
            if not isinstance(globs, list | tuple) or not globs or not all(isinstance(glob, str) for glob in globs):
                raise ChalkError('The setting trainable must list the names of weights, such as ["blocks.3.*"].')
            object.__setattr__(self, "trainable", tuple(globs))

    @property
    def validation_interval(self) -> int:
        return max(self.steps // 20, 10) if self.validate_every is None else self.validate_every

    def window_for(self, config: GPTConfig) -> int:
        return min(self.window or config.context, config.context)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        for name in changes.keys() - vars(self).keys():
            raise ChalkError(f"A model that is already made has no training setting called {name!r:.40}.")
        return replace(self, **changes)
