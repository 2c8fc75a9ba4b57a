"""The device's buffers: those of variables, and scratch space that programs share."""

import weakref

import numpy as np

from chalklm.backends.scratch import Scratch
from chalklm.backends.webgpu.device import Device
from chalklm.backends.webgpu.memory import piece_bytes, piece_length, words
from chalklm.graph import Held, Variable
from chalklm.graph.variable import as_bytes


class Buffers:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.variables: weakref.WeakKeyDictionary[Variable, list[int]] = weakref.WeakKeyDictionary()
        self.scratch = Scratch(device.create_buffer, device.destroy)

    def create(self, size: int) -> list[int]:
        """Zeros, in as many pieces as `size` numbers take."""
        return [self.device.create_buffer(length) for length in piece_bytes(size, self.device.adapter)]

    def destroy(self, handles: list[int]) -> None:
        while handles:
            self.device.destroy(handles.pop())

    def adopt(self, variable: Variable) -> None:
        self.variables[variable] = self.create(words(variable.size, variable.storage))
        weakref.finalize(variable, self.destroy, self.variables[variable]).atexit = False

    def spans(self, handles: list[int], size: int) -> list[tuple[int, int]]:
        """Each piece's buffer, with the bytes of it that hold numbers."""
        length = piece_length(self.device.adapter)
        return [(handle, 4 * min(length, size - n * length)) for n, handle in enumerate(handles)]

    def write(self, handles: list[int], values: Held) -> None:
        data, start = as_bytes(values), 0
        if len(data) % 4:
            data = memoryview(bytes(data) + bytes(2))
        for handle, size in self.spans(handles, len(data) // 4):
            self.device.write(handle, data[start : start + size])
            start += size

    async def read(self, variable: Variable) -> Held:
        spans = self.spans(self.variables[variable], words(variable.size, variable.storage))
        reads = [self.device.read(*span) for span in spans]
        return variable.from_bytes(np.concatenate([np.frombuffer(await read, np.uint8) for read in reads]))
