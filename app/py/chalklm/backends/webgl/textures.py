"""The device's textures: those of variables, and scratch ones that programs share."""

import weakref
from collections import Counter
from collections.abc import Iterable

import numpy as np

from chalklm.backends.webgl.browser import Device
from chalklm.backends.webgl.layout import Layout
from chalklm.compiler.memory import Slot
from chalklm.graph import Held, Packed, Variable


class Textures:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.variables: weakref.WeakKeyDictionary[Variable, int] = weakref.WeakKeyDictionary()
        self.scratch: dict[Slot, int] = {}
        self._borrowers: Counter[Slot] = Counter()

    def _layout(self, variable: Variable) -> Layout:
        return Layout.plain(variable.shape, self.device.adapter, variable.storage)

    def adopt(self, variable: Variable) -> None:
        layout = self._layout(variable)
        self.variables[variable] = self.device.create_texture(layout.extent, layout.format)
        weakref.finalize(variable, self.device.destroy, self.variables[variable]).atexit = False

    def write(self, variable: Variable, values: Held) -> None:
        layout = self._layout(variable)
        if isinstance(values, Packed):
            self.device.write(self.variables[variable], np.pad(values.bits, (0, layout.length - values.bits.size)))
        else:
            self.device.write(self.variables[variable], layout.pack(values))

    async def read(self, variable: Variable) -> Held:
        data = await self.device.read(self.variables[variable])
        if variable.storage != "f32":  # WebGL gives each 16 bits back in 32
            return variable.from_bytes(np.frombuffer(data, np.uint32).astype(np.uint16).view(np.uint8))
        return self._layout(variable).unpack(np.frombuffer(data, np.float32)[None]).reshape(variable.shape)

    def borrow(self, slots: Iterable[Slot]) -> None:
        """Programs run one after another and keep nothing in scratch, so they can all use the same."""
        for slot in slots:
            self._borrowers[slot] += 1
            if slot not in self.scratch:
                self.scratch[slot] = self.device.create_texture(*slot.form)

    def give_back(self, slots: Iterable[Slot]) -> None:
        for slot in slots:
            self._borrowers[slot] -= 1
            if not self._borrowers[slot]:
                del self._borrowers[slot]
                self.device.destroy(self.scratch.pop(slot))
