"""Keeps the weights that had the lowest validation loss. The device compares and copies, so no step waits."""

from collections.abc import Mapping

import numpy as np

from chalklm.backends import Backend, Program
from chalklm.graph import tracing
from chalklm.models import Parameter
from chalklm.ops import State, feed, make_graph, where
from chalklm.ops.sources import LARGEST


class Best:
    """Every candidate is scored on the same `windows` windows, so that their losses compare."""

    def __init__(self, weights: Mapping[str, Parameter], windows: int) -> None:
        self.weights, self.windows = weights, windows
        self.copies = {name: State(weight.shape) for name, weight in weights.items()}
        self.total, self.step = State((1,)), State((1,))
        self.total.write([LARGEST])
        self._program: Program | None = None

    @property
    def state(self) -> dict[str, State]:
        copies = {f"best/weights/{name}": copy for name, copy in self.copies.items()}
        return copies | {"best/total": self.total, "best/step": self.step}

    async def prepare(self, backend: Backend, total: State) -> None:
        if self._program is None:
            with tracing(fresh=True):
                better = total < self.total
                new = {copy: self.weights[name] for name, copy in self.copies.items()}
                pairs = [*new.items(), (self.total, total), (self.step, feed("step", (1,)))]
                graph = make_graph({}, {old: where(better.reshape(), latest, old) for old, latest in pairs})
            self._program = await backend.compile(graph)

    def close(self) -> None:
        if self._program is not None:
            self._program.close()
        self._program = None

    def consider(self, step: int) -> None:
        """Queue this straight after a validation."""
        assert self._program is not None
        self._program.run({"step": np.array([[step]])})

    async def restore(self) -> int:
        """Put the best weights into the model, and give their step; 0 if there are none yet."""
        step = int((await self.step.read())[0])
        for name, copy in self.copies.items() if step else ():
            self.weights[name].write(await copy.read())
        return step
