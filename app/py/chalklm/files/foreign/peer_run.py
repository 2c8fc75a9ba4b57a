"""The peer's optimiser and log, as a run that can go on with any text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalklm.files.archive import Archive
from chalklm.files.contents import finite
from chalklm.graph import Array
from chalklm.models import GPT
from chalklm.records import from_json, known_fields
from chalklm.training import TrainSettings
from chalklm.training.state import Saved, Source

SETTINGS, MOMENTS, LOG = "optimizer_config.json", "optimizer.safetensors", "training_log.json"
MOST_STEPS = 2_000_000
MORE_STEPS = 1000  # the peer's runs have no end, and ours do


@dataclass(frozen=True)
class _Optimiser:
    learningRate: float
    beta1: float
    beta2: float
    step: int = 0
    warmupSteps: int = 0
    weightDecay: float = 0.0
    batchSize: int = 32
    clipNorm: float | None = None
    orthoGrad: bool = False


@dataclass(frozen=True)
class _Line:
    step: int
    duration: float = 0.0  # milliseconds
    trainingMetrics: dict[str, Any] | None = None
    validationMetrics: dict[str, Any] | None = None


def read_run(archive: Archive, model: GPT, names: Mapping[str, str]) -> Saved | None:
    """`names` gives our name for each of the peer's weights."""
    if SETTINGS not in archive.sizes:
        return None
    stored = known_fields(_Optimiser, archive.json(SETTINGS), SETTINGS)
    if not 0 <= stored.step <= MOST_STEPS:
        raise ValueError(f"{SETTINGS} claims {stored.step:,} steps")
    settings = TrainSettings(
        steps=stored.step + MORE_STEPS,
        batch=stored.batchSize,
        optimiser="adamw",
        learning_rate=stored.learningRate
        * min((stored.step + 1) / max(stored.warmupSteps, 1), 1),  # as far as it had risen
        warmup=0,
        decay=0.0,
        beta1=stored.beta1,
        beta2=stored.beta2,
        weight_decay=stored.weightDecay,
        clip=stored.clipNorm or 0.0,
        orthogonal=stored.orthoGrad,
    )
    lines = [known_fields(_Line, line, LOG) for line in archive.json(LOG, list[Any])] if LOG in archive.sizes else []
    lines = sorted((line for line in lines if 0 <= line.step <= stored.step), key=lambda line: line.step)
    record = {
        "step": stored.step,
        "position": 0,
        "seconds": lines[-1].duration / 1000 if lines else 0.0,
        "history": _history(lines, stored.step),
    }
    return Saved(settings, Source("", ""), [], _moments(archive, model, names), record)


def _moments(archive: Archive, model: GPT, names: Mapping[str, str]) -> dict[str, Array]:
    """A weight that the peer has not trained starts with none."""
    shapes = {name: parameter.shape for name, parameter in model.parameters().items()}
    reader, wanted = archive.tensors(MOMENTS), {f"{theirs}/m": ours for theirs, ours in names.items()}
    for name in wanted.keys() & reader.entries.keys():
        if (shape := reader.entries[name].shape) != (*shapes[wanted[name]], 2):
            raise ValueError(f"{name!r} in {MOMENTS} is {shape}, which does not fit its weight")
    pairs = {wanted[name]: finite(name, array) for name, array in reader if name in wanted}
    return {
        f"{name}/{moment}": pairs[name][..., column].copy() if name in pairs else np.zeros(shape, np.float32)
        for name, shape in shapes.items()
        for column, moment in enumerate(("mean", "square"))
    }


def _history(lines: Sequence[_Line], steps: int) -> dict[str, Any]:
    """The peer logs only some steps. The losses between them are interpolated."""
    trained = _losses({line.step: line.trainingMetrics for line in lines})
    losses = np.interp(np.arange(steps) + 1, list(trained), list(trained.values())).tolist() if trained else None
    return {
        "losses": losses or [None] * steps,
        "validation": [*map(list, _losses({line.step: line.validationMetrics for line in lines}).items())],
        "clock": [[line.step, line.duration / 1000] for line in lines],
    }


def _losses(metrics: Mapping[int, dict[str, Any] | None]) -> dict[int, float]:
    found = {step: (values or {}).get("loss") for step, values in metrics.items()}
    return {step: from_json(float, loss, f"a loss in {LOG}") for step, loss in found.items() if loss is not None}
