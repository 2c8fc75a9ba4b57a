"""A run's settings and curves, for comparing it with others."""

import zlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from chalklm.errors import ChalkError
from chalklm.models import source_of
from chalklm.models.module import count_parameters
from chalklm.records import Floats
from chalklm.training.run import Run


@dataclass(frozen=True)
class RunRecord:
    facts: dict[str, Any]  # all that might tell it from another run
    loss: float | None
    losses: Floats  # one a step
    seconds: Floats  # of training, at the end of each step; even between two reports
    validation: list[tuple[int, float]]


def record_of(run: Run) -> RunRecord:
    """As far as it has been reported."""
    if run.source is None or not run.has_own_text:
        raise ChalkError("This model has not been trained here. Train it first.")
    history, model = run.history, run.model
    code, loop, reward = (
        source and f"{zlib.crc32(source.encode(errors='replace')):08x}"
        for source in (source_of(model), run.loop.source, run.loop.reward.source if run.loop.reward else None)
    )
    steps, seconds = zip((0, 0.0), *history.clock, strict=True)
    losses = np.array(history.losses[: steps[-1]], np.float32)
    facts = {
        "text": run.source.name,
        "fingerprint": run.source.fingerprint,  # of its tokens
        "tokeniser": run.tokeniser.kind,
        "code": code,  # these two tell one edit from another
        "loop": loop,
        "method": run.loop.method,
        "reward": reward,
        "parameters": count_parameters(model),
        "adapter": next((name for name, each in model.adapters.items() if each is run.adapter), None),
        **model.config.stored(),
        **asdict(run.settings),
        "backend": run.backend.name,
    }
    clock = np.interp(np.arange(len(losses)) + 1, steps, seconds).astype(np.float32)
    validation = [point for point in history.validation if point[0] <= len(losses)]
    return RunRecord(facts, history.loss, losses, clock, validation)
