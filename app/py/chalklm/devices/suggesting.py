"""Suggests a first run that is worth watching, from the device's measured speed and its memory."""

from dataclasses import dataclass

from chalklm.training.presets import PRESETS, Preset

VOCABULARY = 100  # about that of a text read by character
EFFICIENCY = 0.5  # a whole step's FLOP/s, as a share of the measured MLP's
# Preset, batch, and the most seconds that its run may take: largest first.
LADDER = (("small", 16, 90), ("small", 8, 90), ("tiny", 16, 60), ("tiny", 8, 60))
LAST_RESORT, LAST_SECONDS, FEWEST_STEPS = "mini", 35, 200


@dataclass(frozen=True)
class Suggestion:
    preset: str
    batch: int
    steps: int
    changes: dict[str, int]  # those two, where they are not the preset's own


def suggest(flops: float, memory: int) -> Suggestion:
    for name, batch, patience in LADDER:
        size = PRESETS[name]
        seconds = size.steps * _step_flops(size, batch) / (flops * EFFICIENCY)
        if seconds <= patience and _bytes(size, batch) <= memory:
            return _suggestion(name, batch, size.steps)
    size = PRESETS[LAST_RESORT]
    each = _step_flops(size, size.batch) / (flops * EFFICIENCY)
    steps = min(max(round(LAST_SECONDS / each / 100) * 100, FEWEST_STEPS), size.steps)
    return _suggestion(LAST_RESORT, size.batch, steps)


def _suggestion(name: str, batch: int, steps: int) -> Suggestion:
    ours = {"batch": batch, "steps": steps}
    return Suggestion(name, batch, steps, {key: n for key, n in ours.items() if n != getattr(PRESETS[name], key)})


def _weights(size: Preset) -> int:
    return 12 * size.layers * size.width**2 + 2 * VOCABULARY * size.width


def _step_flops(size: Preset, batch: int) -> float:
    """Forward and backward, attention, and Muon's five rounds."""
    each_token = 6 * _weights(size) + 12 * size.layers * size.context * size.width
    return batch * size.context * each_token + 280 * size.layers * size.width**3


def _bytes(size: Preset, batch: int) -> int:
    """Generous: weights with their gradients and moments, and every layer's activations with its attention."""
    each_token = size.layers * (24 * size.width + size.heads * size.context)
    return 4 * (5 * _weights(size) + batch * size.context * each_token)
