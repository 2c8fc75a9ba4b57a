"""Goes back to sound weights when a run blows up.

The step itself refuses an update that is not a number, but by then the weights are already wild. So copies are
taken as the run goes, and one is trusted once the steps after it have shown a loss like that before it.
"""

import statistics
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace

from chalklm.graph import Array
from chalklm.ops import read_all
from chalklm.training.driver import DivergedError, Driver
from chalklm.training.history import Progress
from chalklm.training.optimiser import changing_states
from chalklm.training.state import Saved

LEAST_SECONDS, TIME_SHARE = 0.5, 0.02  # between copies, and of the run's time that they may take
MOST_PARAMETERS = 40_000_000  # past this, two copies with the optimiser's state would fill a tab's memory
STEPS_JUDGED = 8
LARGEST_WEIGHT = 1e3  # far larger ones overflow a norm, and the loss then looks like that of a new model


@dataclass(frozen=True)
class _Copy:
    step: int
    weights: list[Array]
    saved: Saved


class Rewinder:
    def __init__(self, driver: Driver) -> None:
        self.driver, self.run = driver, driver.run
        self._states = list(changing_states(self.run.trained_model(), self.run.settings).values())
        self._good: _Copy | None = None
        self._latest: _Copy | None = None
        self._due = time.monotonic() + LEAST_SECONDS

    async def guarding(self, reports: AsyncIterator[Progress]) -> AsyncIterator[Progress]:
        """The same reports. When it raises DivergedError, the run is back at its last sound step."""
        if self._good is None and sum(state.size for state in self._states) <= MOST_PARAMETERS:
            self._good = await self._copy()
        try:
            async for progress in reports:
                if self._good and (latest := self._latest) and progress.step > latest.step:
                    sound = _sound(self.run.history.losses, self._good.step, latest)
                    self._good, self._latest = latest if sound else self._good, None
                yield progress
                if self._good and not self._latest and time.monotonic() >= self._due:
                    self._latest = await self._copy()
        except DivergedError as error:
            raise self._go_back(error) from None

    async def _copy(self) -> _Copy:
        began = time.monotonic()
        async with self.driver.paused():
            weights, saved = await read_all(self._states), await self.run.saved()
        assert saved is not None
        self._due = began + max(LEAST_SECONDS, (time.monotonic() - began) / TIME_SHARE)
        return _Copy(saved.record["step"], weights, saved)

    def _go_back(self, error: DivergedError) -> DivergedError:
        run, good = self.run, self._good
        rate, half = run.settings.learning_rate, run.layout is not None and run.layout.half
        if good:
            run.restore(replace(good.saved, settings=run.settings))
            for state, values in zip(self._states, good.weights, strict=True):
                state.write(values)
        return DivergedError(
            f"{error}, so training stopped, and the model has its last good weights"
            f"{f' again, from step {good.step:,}' if good else ''}. Try a lower learning rate, such as "
            f"{min(rate / 10, 0.02):.2g} in place of {rate:.3g}{', or f32 precision' * half}."
        )


def _sound(losses: Sequence[float], trusted: int, copy: _Copy) -> bool:
    """`losses[n]` is what the weights after n steps scored."""

    def mean(start: int) -> float:
        return statistics.fmean(losses[start : start + STEPS_JUDGED])

    before = min(losses[trusted], mean(trusted), mean(max(copy.step - STEPS_JUDGED, trusted)))
    tame = all(abs(weight).max() < LARGEST_WEIGHT for weight in copy.weights)
    return tame and mean(copy.step) <= 1.25 * before + 0.5
