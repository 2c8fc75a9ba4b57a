"""All that a run needs, besides the model's weights, to go on as if it had never stopped."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from chalklm.errors import ChalkError
from chalklm.graph import Array
from chalklm.ops import State, read_all
from chalklm.records import from_json
from chalklm.training.best import Best
from chalklm.training.history import History
from chalklm.training.step import Layout

if TYPE_CHECKING:
    from chalklm.training.trainer import Trainer


@dataclass(frozen=True)
class TrainerState:
    arrays: dict[str, Array]
    record: dict[str, Any]  # JSON


def _states(trainer: Trainer, best: Best | None) -> dict[str, State]:
    return trainer.optimiser.state | (best.state if best else {})


async def capture(trainer: Trainer) -> TrainerState:
    plans = trainer.plans
    layout = plans.fit.layout if plans.fit else plans.earlier
    record = {
        "step": trainer.step,
        "position": trainer.position,
        "seconds": trainer.seconds,
        "loss_scale_level": float(await plans.level.read()),
        "layout": layout and asdict(layout),
        "kernels": trainer.backend.choices(),
        "adapter": next((name for name, each in trainer.model.adapters.items() if each is plans.adapter), None),
        "best_windows": plans.best and plans.best.windows,
        "history": trainer.history.to_json(),
    }
    states = _states(trainer, plans.best)
    return TrainerState(dict(zip(states, await read_all(states.values()), strict=True)), record)


def restore(trainer: Trainer, state: TrainerState) -> None:
    """Changes nothing if the state is damaged or belongs to another model."""
    record, plans = state.record, trainer.plans
    try:
        history = History.from_json(record["history"])
        step, position, seconds = int(record["step"]), int(record["position"]), float(record["seconds"])
        level, windows = float(record["loss_scale_level"]), int(record.get("best_windows") or 0)
        layout = from_json(Layout, record["layout"], "layout") if record["layout"] else None
        if step != len(history.losses) or min(position, windows) < 0 or (layout and layout.parts < 1):
            raise ValueError(step)
        same_adapter = trainer.backend.restore_choices(record["kernels"])
    except (KeyError, TypeError, ValueError, OverflowError, AttributeError):
        raise ChalkError("The record of this training run is damaged. Start a new run instead.") from None
    best = Best(trainer.optimiser.parameters, windows) if windows else None
    ours = _states(trainer, best)
    if {name: array.shape for name, array in state.arrays.items()} != {name: s.shape for name, s in ours.items()}:
        raise ChalkError("The saved optimiser does not fit this model and its settings. Start a new run instead.")
    plans.close()
    plans.best, plans.earlier = best, layout if same_adapter else None
    plans.level.write(level)
    trainer.history, trainer.step, trainer.position, trainer.seconds = history, step, position, seconds
    for name, array in state.arrays.items():
        ours[name].write(array)
