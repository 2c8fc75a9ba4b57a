"""How fast RoPE turns each pair of a head's numbers, and the ways to slow it so that a model reads longer texts.

A model that was first trained on `rope_context` tokens is stretched to `rope_factor` times as many. "linear" slows
every pair by that factor. "llama3" and "yarn" slow the pairs that make fewer than `rope_slow` turns in that context,
leave those that make more than `rope_fast`, and blend the ones between, each in its own way.
"""

import math

import numpy as np

from chalklm.models.config import GPTConfig


def rope_frequencies(config: GPTConfig) -> tuple[float, ...]:
    """For each pair, the angle in radians from one position to the next."""
    size, pairs = config.head_width, np.arange(config.head_width // 2)
    plain = config.rope_base ** (-2 * pairs / size)
    turns = plain * config.rope_context / math.tau
    if config.rope_scaling == "llama3":
        slowed = np.interp(turns, [config.rope_slow, config.rope_fast], [1, 0])
    elif config.rope_scaling == "yarn":
        first, last = (
            size / 2 * math.log(turns[0] / n, config.rope_base) for n in (config.rope_fast, config.rope_slow)
        )
        first, last = max(math.floor(first), 0), min(math.ceil(last), size - 1)
        slowed = np.clip((pairs - first) / (last - first or 1e-3), 0, 1)
    else:
        slowed = np.full(len(pairs), float(config.rope_scaling == "linear"))
    return tuple((plain * (1 - slowed + slowed / config.rope_factor)).tolist())
