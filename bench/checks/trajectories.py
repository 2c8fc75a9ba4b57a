"""Ten training steps: the models and optimisers whose losses are compared."""

from dataclasses import dataclass, field
from typing import Any, Literal

from bench.sizes import Size

STEPS = 10
BETAS, WEIGHT_DECAY, CLIP, MOMENTUM = (0.9, 0.99), 0.1, 1.0, 0.95
TEMPERATURE = 1.5


@dataclass(frozen=True)
class Trajectory:
    """`settings` are ours alone: they change how a step is laid out, and must not change its result."""

    architecture: Literal["v1", "v1-learned", "v2", "default"]
    size: Size
    optimiser: Literal["adamw", "muon"] = "adamw"
    # High enough for decay and clipping to show in the losses; low enough for PyTorch in f32 to agree with f64.
    rate: float = 0.01
    settings: dict[str, Any] = field(default_factory=dict)
    example: str | None = None  # the name of the package's files that it trains with


_SMALL = Size(layers=1, heads=2, width=16, context=16, batch=4, vocab_size=68)
EXAMPLES = ("z_loss", "cosine_schedule", "curriculum", "weight_average", "min_p", "experts", "batch_norm")
TRAJECTORIES = {
    "default recipe": Trajectory("default", Size(layers=2, heads=2, width=32, context=16, batch=4, vocab_size=68)),
    **{name: Trajectory("v2", _SMALL, rate=0.005, example=name) for name in EXAMPLES},
    "v1 with RoPE": Trajectory("v1", Size(layers=2, heads=3, width=18, context=12, batch=3, vocab_size=65)),
    "v1 learned": Trajectory("v1-learned", Size(layers=1, heads=3, width=15, context=17, batch=1, vocab_size=65)),
    "v2": Trajectory("v2", Size(layers=2, heads=2, width=16, context=16, batch=4, vocab_size=68)),
    "v2 with head size 48": Trajectory(
        "v2", Size(layers=1, heads=2, width=96, context=20, batch=2, vocab_size=65), rate=0.002
    ),
    "v2 with Muon": Trajectory("v2", Size(layers=2, heads=2, width=16, context=16, batch=4, vocab_size=68), "muon"),
    "v2 recomputed in micro-batches": Trajectory(
        "v2",
        Size(layers=2, heads=2, width=16, context=16, batch=8, vocab_size=68),
        settings={"recompute": True, "accumulate": 2},
    ),
}
