"""Frozen weights in fewer bits than f32. Kernels read them as they are, and widen each number in a register."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalklm.errors import ChalkError
from chalklm.graph.node import Shape

Storage = Literal["f32", "bf16", "f16", "q8"]
BLOCK = 32  # neighbours that share a scale in "q8"
STRETCH = 2**20  # numbers that are widened at a time, so that no whole matrix is ever held as f32


def blocks_in(size: int) -> int:
    return -(-size // BLOCK)


def stored_bytes(size: int, storage: Storage) -> int:
    return blocks_in(size) * (BLOCK + 2) if storage == "q8" else size * (4 if storage == "f32" else 2)


def checked(storage: Storage) -> Storage:
    if storage not in get_args(Storage)[1:]:
        raise ChalkError(f'Weights cannot be packed as {storage!r:.40}. Choose "bf16", "f16" or "q8".')
    return storage


def _from_bf16(bits: NDArray[Any]) -> NDArray[Any]:
    return (bits.astype(np.uint32) << np.uint32(16)).view(np.float32)


def _to_bf16(numbers: NDArray[Any]) -> NDArray[Any]:
    """The nearest, or of two the even one."""
    bits = numbers.view(np.uint32)
    return np.where(np.isnan(numbers), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)


class Packed:
    """An array that is never changed. `bits` is flat, and of uint16.

    For "bf16" and "f16" those are the numbers' own bits. For "q8" they are a signed byte for each number, filled up to
    a whole block, and then each block's scale as a bf16.
    """

    def __init__(self, storage: Storage, bits: NDArray[Any], shape: Shape | None = None) -> None:
        self.storage, self.shape = checked(storage), bits.shape if shape is None else tuple(shape)
        self.size, self.nbytes = math.prod(self.shape), bits.nbytes
        if bits.itemsize != 2 or bits.nbytes != stored_bytes(self.size, storage):
            raise ChalkError(f"These bytes are not {storage} numbers of shape {self.shape}.")
        self.bits = np.ascontiguousarray(bits).reshape(-1).view(np.uint16)

    @staticmethod
    def of(values: ArrayLike, storage: Storage) -> Packed:
        """These numbers, rounded."""
        array = np.asarray(values)
        flat = array.reshape(-1)
        return _rounded(lambda start, stop: np.ascontiguousarray(flat[start:stop], np.float32), array.shape, storage)

    def to(self, storage: Storage) -> Packed:
        return self if storage == self.storage else _rounded(self.between, self.shape, storage)

    def numbers(self) -> NDArray[Any]:
        """As f32."""
        return self.between(0, self.size).reshape(self.shape)

    def between(self, start: int, stop: int) -> NDArray[Any]:
        """A stretch of the flat numbers, as f32."""
        if self.storage != "q8":
            bits = self.bits[start:stop]
            return _from_bf16(bits) if self.storage == "bf16" else bits.view(np.float16).astype(np.float32)
        first, last = start // BLOCK, blocks_in(stop)
        steps, scales = (part[first:last] for part in _parts(self.bits, self.size))
        found: NDArray[Any] = (steps * _from_bf16(scales)[:, None]).reshape(-1)
        return found[start - first * BLOCK : stop - first * BLOCK]


def _parts(bits: NDArray[Any], size: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Of "q8": the bytes as (blocks, BLOCK), and the scales."""
    end = blocks_in(size) * BLOCK // 2
    return bits[:end].view(np.int8).reshape(-1, BLOCK), bits[end:]


def _rounded(between: Callable[[int, int], NDArray[Any]], shape: Shape, storage: Storage) -> Packed:
    size = math.prod(shape)
    bits = np.empty(stored_bytes(size, checked(storage)) // 2, np.uint16)
    for start in range(0, size, STRETCH):
        numbers = between(start, stop := min(start + STRETCH, size))
        with np.errstate(all="ignore"):
            if storage != "q8":
                bits[start:stop] = _to_bf16(numbers) if storage == "bf16" else numbers.astype("f2").view(np.uint16)
                continue
            blocks = np.pad(numbers, (0, -len(numbers) % BLOCK)).reshape(-1, BLOCK)
            steps, scales = (part[start // BLOCK : blocks_in(stop)] for part in _parts(bits, size))
            least = np.maximum(np.abs(blocks).max(1) / np.float32(127), np.float32(2**-126))
            scales[:] = (least.view(np.uint32) + 0xFFFF) >> 16  # rounded up, so that the largest number still fits
            steps[:] = np.rint(blocks / _from_bf16(scales)[:, None])
    return Packed(storage, bits, shape)
