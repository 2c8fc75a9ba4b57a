"""Goes back to sound weights when a run blows up.

The step itself refuses an update that is not a number, but by then the weights are already wild. So copies are
taken as the run goes, and one is trusted once the steps after it have shown a loss like that before it.
"""

import math
import statistics
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass

from chalklm.graph import Array
from chalklm.ops import read_all
from chalklm.training.history import Progress
from chalklm.training.state import TrainerState
from chalklm.training.trainer import DivergedError, Trainer

LEAST_SECONDS, TIME_SHARE = 0.5, 0.02  # between copies, and of the run's time that they may take
MOST_PARAMETERS = 40_000_000  # past this, two copies with the optimiser's state would fill a tab's memory
STEPS_JUDGED = 8
LARGEST_WEIGHT = 1e3  # far larger ones overflow a norm, and the loss then looks like that of a new model


@dataclass(frozen=True)
class _Copy:
    step: int
    weights: list[Array]
    state: TrainerState


async def run_guarded(
    trainer: Trainer, until: int | None = None, stopped: Callable[[], bool] = lambda: False
) -> AsyncIterator[Progress]:
    """As `trainer.run`. When it raises DivergedError, the whole run is back at its last sound step."""
    copying = sum(weight.size for weight in trainer.optimiser.parameters.values()) <= MOST_PARAMETERS
    await trainer.prepare()
    good, latest = await _copy(trainer) if copying else None, None
    if stopped():  # meanwhile, which `trainer.run` would forget
        return
    due = time.monotonic() + LEAST_SECONDS
    try:
        async for progress in trainer.run(until):
            if good and latest and progress.step > latest.step:
                good, latest = latest if _sound(trainer.history.losses, good.step, latest) else good, None
            yield progress
            if good and not latest and (began := time.monotonic()) >= due:
                latest = await _copy(trainer)
                due = began + max(LEAST_SECONDS, (time.monotonic() - began) / TIME_SHARE)
    except DivergedError:
        if good is None:
            raise
        losses, rate = trainer.history.losses, trainer.settings.rate
        half = trainer.fit is not None and trainer.fit.layout.half
        first = next((n for n in range(good.step, len(losses)) if not math.isfinite(losses[n])), len(losses) - 1) + 1
        async with trainer.paused():
            trainer.load_state(good.state)
            for weight, values in zip(trainer.optimiser.parameters.values(), good.weights, strict=True):
                weight.write(values)
        raise DivergedError(
            f"The loss stopped being a number near step {first:,}, so training stopped, and the model has its last "
            f"good weights again, from step {good.step:,}. Try a lower learning rate, such as "
            f"{min(rate / 10, 0.02):.2g} in place of {rate:.3g}{', or f32 precision' * half}."
        ) from None


async def _copy(trainer: Trainer) -> _Copy:
    async with trainer.paused():
        weights = await read_all(trainer.optimiser.parameters.values())
        return _Copy(trainer.step, weights, await trainer.save_state())


def _sound(losses: Sequence[float], trusted: int, copy: _Copy) -> bool:
    """`losses[n]` is what the weights after n steps scored."""

    def level(start: int) -> float:
        return statistics.fmean(losses[start : start + STEPS_JUDGED])

    before = min(losses[trusted], level(trusted), level(max(copy.step - STEPS_JUDGED, trusted)))
    tame = all(abs(weight).max() < LARGEST_WEIGHT for weight in copy.weights)
    return tame and level(copy.step) <= 1.25 * before + 0.5
