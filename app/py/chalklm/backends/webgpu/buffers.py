"""The device's buffers: those of variables, and scratch space that programs share."""

import weakref
from collections import Counter
from collections.abc import Sequence

import numpy as np

from chalklm.backends.webgpu.device import Device
from chalklm.backends.webgpu.memory import piece_bytes, piece_length
from chalklm.graph import Array, Variable


def match_scratch(wanted: Sequence[int], spare: dict[int, int]) -> list[int | None]:
    """For each size, largest first, the key of a spare buffer that holds it without much waste."""
    free = sorted(spare, key=spare.__getitem__)
    found: list[int | None] = []
    for size in wanted:
        found.append(key := next((key for key in free if size <= spare[key] <= 4 * size), None))
        if key is not None:
            free.remove(key)
    return found


class Buffers:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.variables: weakref.WeakKeyDictionary[Variable, list[int]] = weakref.WeakKeyDictionary()
        self._scratch: dict[int, int] = {}  # bytes, by handle
        self._borrowers: Counter[int] = Counter()

    def create(self, size: int) -> list[int]:
        """Zeros, in as many pieces as `size` numbers take."""
        return [self.device.create_buffer(length) for length in piece_bytes(size, self.device.adapter)]

    def destroy(self, handles: list[int]) -> None:
        while handles:
            self.device.destroy(handles.pop())

    def adopt(self, variable: Variable) -> None:
        self.variables[variable] = self.create(variable.size)
        weakref.finalize(variable, self.destroy, self.variables[variable]).atexit = False

    def spans(self, handles: list[int], size: int) -> list[tuple[int, int]]:
        """Each piece's buffer, with the bytes of it that hold numbers."""
        length = piece_length(self.device.adapter)
        return [(handle, 4 * min(length, size - n * length)) for n, handle in enumerate(handles)]

    def write(self, handles: list[int], values: Array) -> None:
        data, start = np.ascontiguousarray(values, np.float32).reshape(-1).view(np.uint8).data, 0
        for handle, size in self.spans(handles, values.size):
            self.device.write(handle, data[start : start + size])
            start += size

    async def read(self, variable: Variable) -> Array:
        reads = [self.device.read(*span) for span in self.spans(self.variables[variable], variable.size)]
        return np.concatenate([np.frombuffer(await read, np.float32) for read in reads]).reshape(variable.shape)

    def borrow(self, sizes: Sequence[int]) -> list[int]:
        """Programs run one after another and keep nothing in scratch, so they can all use the same."""
        handles = []
        for size, handle in zip(sizes, match_scratch(sizes, self._scratch), strict=True):
            if handle is None:
                self._scratch[handle := self.device.create_buffer(size)] = size
            handles.append(handle)
        self._borrowers.update(handles)
        return handles

    def give_back(self, handles: list[int]) -> None:
        self._borrowers.subtract(handles)
        for handle in handles:
            if not self._borrowers[handle]:
                del self._borrowers[handle], self._scratch[handle]
                self.device.destroy(handle)
