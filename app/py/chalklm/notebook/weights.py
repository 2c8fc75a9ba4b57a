"""The model's weights as NumPy arrays. Changing one, under any name and in any cell, changes the model."""

from typing import Any

import numpy as np

from chalklm.graph import Array
from chalklm.training.run import Run


class Mirror:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.arrays: dict[str, Any] = {}  # the notebook's `weights`
        self._read: dict[str, Array] = {}  # as the model last had them

    async def refresh(self) -> None:
        self._read = await self.run.model.read_weights()
        self.undo()

    def undo(self) -> None:
        """In place, so that an array which was taken out in an earlier cell stays the model's."""
        for name in self.arrays.keys() - self._read.keys():
            del self.arrays[name]
        for name, values in self._read.items():
            mine = self.arrays.get(name)
            if isinstance(mine, np.ndarray) and (mine.shape, mine.dtype) == (values.shape, values.dtype):
                mine[...] = values
            else:
                self.arrays[name] = values.copy()

    def changed(self) -> dict[str, Any]:
        return {
            name: values
            for name, values in self.arrays.items()
            if name not in self._read or not np.array_equal(values, self._read[name], equal_nan=True)
        }

    def retire(self) -> None:
        """Its model has left the hand. Writing to one of its arrays is now an error, not a change that is lost."""
        for values in self.arrays.values():
            values.flags.writeable = False
