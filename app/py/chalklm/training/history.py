"""What a run has measured."""

import math
from array import array
from dataclasses import dataclass, field
from typing import Any, Self

from chalklm.records import from_json

Curve = list[tuple[int, float]]  # (step, value)
RECENT_STEPS, MOST_CURVES = 20, 64
DECIMALS = 5  # of a loss in a checkpoint
_CURVES = ("validation", "clock", "accuracy", "bits_per_byte")


def perplexity(loss: float) -> float:
    """A model with this loss is as unsure as if it were choosing evenly among so many tokens."""
    return math.exp(min(loss, 700))


@dataclass(frozen=True)
class Sample:
    step: int
    text: str


@dataclass(frozen=True)
class Score:
    """How well a model predicts the held-out text."""

    loss: float  # nats a token
    accuracy: float  # the share of tokens that were its first choice
    bits_per_byte: float | None  # compares across tokenisers; None if the tokens stand for no text

    @property
    def perplexity(self) -> float:
        return perplexity(self.loss)


@dataclass(frozen=True)
class Progress:
    step: int
    loss: float  # see `History.loss`
    validation_loss: float | None  # the latest, if there is one yet
    seconds: float  # spent training, over the whole run
    learning_rate: float
    gradient_norm: float
    tokens_per_second: float
    perplexity: float | None = None  # these three are of the latest validation
    accuracy: float | None = None
    bits_per_byte: float | None = None
    memory: int = 0  # bytes that the step holds on the device
    figures: dict[str, float] = field(default_factory=dict)  # the latest of the loop's own

    @property
    def rate(self) -> float:
        return self.learning_rate


@dataclass
class History:
    losses: "array[float]" = field(default_factory=lambda: array("f"))  # one a step; NaN if it was not finite
    validation: Curve = field(default_factory=list)  # the loss
    clock: Curve = field(default_factory=list)  # seconds, a few times a second
    accuracy: Curve = field(default_factory=list)  # on the validation text
    bits_per_byte: Curve = field(default_factory=list)
    figures: dict[str, Curve] = field(default_factory=dict)  # the loop's own, thinned as the run grows

    def add(self, figures: dict[str, float]) -> None:
        """Of the next step."""
        self.losses.append(figures.pop("loss"))
        step = len(self.losses)
        for name, value in figures.items():
            curve = self.figures.setdefault(name, []) if len(self.figures) < MOST_CURVES else self.figures.get(name, [])
            if math.isfinite(value) and (not curve or step - curve[-1][0] > step // 500):
                curve.append((step, float(value)))

    def add_score(self, step: int, score: Score) -> None:
        if math.isfinite(score.loss):
            self.validation.append((step, score.loss))
            self.accuracy.append((step, score.accuracy))
            if score.bits_per_byte is not None:
                self.bits_per_byte.append((step, score.bits_per_byte))

    @property
    def loss(self) -> float | None:
        """The one loss that is shown for a run."""
        return self.loss_at(len(self.losses))

    def loss_at(self, step: int) -> float | None:
        """The mean of the last few steps up to that one."""
        recent = [
            round(loss, DECIMALS) for loss in self.losses[max(step - RECENT_STEPS, 0) : step] if math.isfinite(loss)
        ]
        return sum(recent) / len(recent) if recent else None

    def latest_score(self) -> Score | None:
        if not self.validation:
            return None
        accuracy, bits = (curve[-1][1] if curve else None for curve in (self.accuracy, self.bits_per_byte))
        return Score(self.validation[-1][1], accuracy or 0.0, bits)

    def to_json(self) -> dict[str, Any]:
        losses = [round(loss, DECIMALS) if math.isfinite(loss) else None for loss in self.losses]
        return {"losses": losses} | {name: [list(point) for point in getattr(self, name)] for name in _CURVES}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        """Raises ValueError with the cause."""
        try:
            losses = array("f", (math.nan if loss is None else loss for loss in record["losses"]))
        except (KeyError, TypeError, OverflowError) as error:
            raise ValueError("its history cannot be read") from error
        return cls(losses, *(from_json(Curve, record.get(name, []), f"the history's {name!r}") for name in _CURVES))
