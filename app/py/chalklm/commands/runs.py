"""Sums up a run, so that it can be kept and compared after its model has gone."""

import zlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.models import source_of
from chalklm.models.module import count_parameters
from chalklm.records import Floats


@dataclass(frozen=True)
class RunRecord:
    facts: dict[str, Any]  # all that might tell it from another run
    losses: Floats  # one a step
    seconds: Floats  # of training, at the end of each step; even between two reports
    validation: list[tuple[int, float]]


@command
async def record(session: Session) -> RunRecord:
    """Of the model in hand, as far as it has been reported."""
    held = session.need_model()
    if (trainer := held.trainer) is None:
        raise ChalkError("This model has not been trained here. Train it first.")
    history, model = trainer.history, held.model
    code = source_of(model)
    steps, seconds = zip((0, 0.0), *history.clock, strict=True)
    losses = np.array(history.losses[: steps[-1]], np.float32)
    facts = {
        "text": held.source,
        "tokeniser": held.tokeniser.kind,
        "code": code and f"{zlib.crc32(code.encode(errors='replace')):08x}",  # tells one edit from another
        "parameters": count_parameters(model),
        "adapter": next((name for name, each in model.adapters.items() if each is held.trained_adapter()), None),
        **asdict(model.config),
        **asdict(trainer.settings),
        "backend": trainer.backend.name,
    }
    clock = np.interp(np.arange(len(losses)) + 1, steps, seconds).astype(np.float32)
    return RunRecord(facts, losses, clock, [point for point in history.validation if point[0] <= len(losses)])
