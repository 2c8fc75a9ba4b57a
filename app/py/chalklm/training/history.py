"""What a run has measured."""

import math
from array import array
from dataclasses import dataclass, field
from typing import Any, Self

Curve = list[tuple[int, float]]  # (step, value)
_CURVES = ("validation", "clock", "accuracy", "bits_per_byte")


def perplexity(loss: float) -> float:
    """A model with this loss is as unsure as if it were choosing evenly among so many tokens."""
    return math.exp(min(loss, 700))


@dataclass(frozen=True)
class Score:
    """How well a model predicts the held-out text."""

    loss: float  # nats a token
    accuracy: float  # the share of tokens that were its first choice
    bits_per_byte: float | None  # compares across tokenisers; None if the tokens' lengths were not given

    @property
    def perplexity(self) -> float:
        return perplexity(self.loss)


@dataclass(frozen=True)
class Progress:
    step: int
    loss: float  # the mean since the last report
    validation_loss: float | None  # the latest, if there is one yet
    seconds: float  # spent training, over the whole run
    rate: float
    gradient_norm: float
    tokens_per_second: float
    perplexity: float | None = None  # these three are of the latest validation
    accuracy: float | None = None
    bits_per_byte: float | None = None
    memory: int = 0  # bytes that the step holds on the device


@dataclass
class History:
    losses: "array[float]" = field(default_factory=lambda: array("f"))  # one a step; NaN if it was not finite
    validation: Curve = field(default_factory=list)  # the loss
    clock: Curve = field(default_factory=list)  # seconds, a few times a second
    accuracy: Curve = field(default_factory=list)  # on the validation text
    bits_per_byte: Curve = field(default_factory=list)

    def add_score(self, step: int, score: Score) -> None:
        if math.isfinite(score.loss):
            self.validation.append((step, score.loss))
            self.accuracy.append((step, score.accuracy))
            if score.bits_per_byte is not None:
                self.bits_per_byte.append((step, score.bits_per_byte))

    def latest_score(self) -> Score | None:
        if not self.validation:
            return None
        accuracy, bits = (curve[-1][1] if curve else None for curve in (self.accuracy, self.bits_per_byte))
        return Score(self.validation[-1][1], accuracy or 0.0, bits)

    def to_json(self) -> dict[str, Any]:
        losses = [round(loss, 5) if math.isfinite(loss) else None for loss in self.losses]
        return {"losses": losses} | {name: [list(point) for point in getattr(self, name)] for name in _CURVES}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        losses = array("f", (math.nan if loss is None else loss for loss in record["losses"]))
        return cls(losses, *([(int(x), float(y)) for x, y in record.get(name, ())] for name in _CURVES))
