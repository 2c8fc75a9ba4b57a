"""What a run has measured."""

import math
from array import array
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Progress:
    step: int
    loss: float  # the mean since the last report
    validation_loss: float | None  # the latest, if there is one yet
    seconds: float  # spent training, over the whole run
    rate: float
    gradient_norm: float
    tokens_per_second: float


@dataclass
class History:
    losses: "array[float]" = field(default_factory=lambda: array("f"))  # one a step; NaN if it was not finite
    validation: list[tuple[int, float]] = field(default_factory=list)  # (step, loss)
    clock: list[tuple[int, float]] = field(default_factory=list)  # (step, seconds), a few times a second

    def to_json(self) -> dict[str, Any]:
        return {
            "losses": [round(loss, 5) if math.isfinite(loss) else None for loss in self.losses],
            "validation": [list(point) for point in self.validation],
            "clock": [list(point) for point in self.clock],
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        losses = array("f", (math.nan if loss is None else loss for loss in record["losses"]))
        validation, clock = ([(int(x), float(y)) for x, y in record[name]] for name in ("validation", "clock"))
        return cls(losses, validation, clock)
