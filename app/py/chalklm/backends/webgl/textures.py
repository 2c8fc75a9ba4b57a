"""The device's textures: those of variables, and scratch ones that programs share."""

import weakref
from collections import Counter
from collections.abc import Iterable

import numpy as np

from chalklm.backends.webgl.browser import Device
from chalklm.backends.webgl.layout import Layout
from chalklm.backends.webgl.lowering import Slot
from chalklm.graph import Array, Variable


class Textures:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.variables: weakref.WeakKeyDictionary[Variable, int] = weakref.WeakKeyDictionary()
        self.scratch: dict[Slot, int] = {}
        self._borrowers: Counter[Slot] = Counter()

    def _layout(self, variable: Variable) -> Layout:
        return Layout.plain(variable.shape, self.device.adapter)

    def adopt(self, variable: Variable) -> None:
        self.variables[variable] = self.device.create_texture(self._layout(variable).extent)
        weakref.finalize(variable, self.device.destroy, self.variables[variable]).atexit = False

    def write(self, variable: Variable, values: Array) -> None:
        self.device.write(self.variables[variable], self._layout(variable).pack(values))

    async def read(self, variable: Variable) -> Array:
        texels = np.frombuffer(await self.device.read(self.variables[variable]), np.float32)
        return self._layout(variable).unpack(texels[None]).reshape(variable.shape)

    def borrow(self, slots: Iterable[Slot]) -> None:
        """Programs run one after another and keep nothing in scratch, so they can all use the same."""
        for slot in slots:
            self._borrowers[slot] += 1
            if slot not in self.scratch:
                self.scratch[slot] = self.device.create_texture(slot[0])

    def give_back(self, slots: Iterable[Slot]) -> None:
        for slot in slots:
            self._borrowers[slot] -= 1
            if not self._borrowers[slot]:
                del self._borrowers[slot]
                self.device.destroy(self.scratch.pop(slot))
