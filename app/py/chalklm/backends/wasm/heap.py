"""Hands out the machine's memory. Nothing in it ever moves."""

from chalklm.backends.base import TooLargeError
from chalklm.backends.wasm.machine import Machine
from chalklm.compiler.sizes import ceil_div


def padded(size: int) -> int:
    """Whole cache lines, and three more: a row's last vector may be read past the end of its tensor, and tensors
    that are gone through together are slow if their addresses end alike.
    """
    return 64 * (ceil_div(size, 64) + 3)


class Heap:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.sizes: dict[int, int] = {}  # of what is in use, by address
        self._gaps: list[tuple[int, int]] = []  # address and size, in order
        self._end = 0
        self._freed: list[int] = []  # the garbage collector may add to this at any moment

    def allocate(self, size: int) -> int:
        """The first gap that is large enough. It holds anything."""
        size = padded(size)
        self._collect()
        at = next((at for at, (_, room) in enumerate(self._gaps) if room >= size), None)
        if at is not None:
            address, room = self._gaps[at]
            self._gaps[at : at + 1] = [(address + size, room - size)] * (room > size)
        elif self.machine.grow(self._end + size):
            address, self._end = self._end, self._end + size
        else:
            raise TooLargeError("The memory ran out. Choose a smaller model or batch, or close other tabs.")
        self.sizes[address] = size
        return address

    def free(self, address: int) -> None:
        self._freed.append(address)

    @property
    def used(self) -> int:
        self._collect()
        return sum(self.sizes.values())

    def _collect(self) -> None:
        if not self._freed:
            return
        gaps, self._gaps = self._gaps, []
        while self._freed:
            address = self._freed.pop()
            gaps.append((address, self.sizes.pop(address)))
        for address, size in sorted(gaps):
            if self._gaps and sum(self._gaps[-1]) == address:
                address, before = self._gaps.pop()
                size += before
            self._gaps.append((address, size))
        if sum(self._gaps[-1]) == self._end:
            self._end = self._gaps.pop()[0]
