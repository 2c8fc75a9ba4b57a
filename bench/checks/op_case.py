"""How an op's case is written down, and the seeded inputs that it stands for."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Formula = Callable[..., Any]  # takes a library (chalklm.ops or torch), then one tensor an input

RANDOM_KEY = np.array([7, 3], np.float32)  # (seed, step)
INPUT = re.compile(r"(?:(?P<kind>positive|large|whole|below \w+): )?(?P<shape>.*)")


@dataclass(frozen=True)
class OpCase:
    """A formula, whose value and gradients are compared.

    `inputs` lists shapes, such as "a b, positive: b 1, below a: 5". A letter is a seeded random size, the same wherever
    it stands. Numbers are normal unless they are `positive`, `large`, `whole` (which gives ties) or ids `below` a size.
    """

    name: str
    inputs: str
    ours: Formula
    theirs: Formula | None = None  # where PyTorch spells it differently
    draws: str | None = None  # the shape of our random numbers, which PyTorch is given as a last input

    def random(self, seed: int, purpose: str) -> np.random.RandomState:
        """NumPy promises that this generator never changes, so the browser and the host agree."""
        return np.random.RandomState(zlib.crc32(f"{self.name} {seed} {purpose}".encode()))

    def shape(self, seed: int, sizes: str) -> tuple[int, ...]:
        return tuple(int(n) if n.isdigit() else int(self.random(seed, n).randint(2, 24)) for n in sizes.split())

    def make_inputs(self, seed: int) -> list[NDArray[Any]]:
        """Ids are integers, and all else is f32."""
        arrays: list[NDArray[Any]] = []
        for number, match in enumerate(INPUT.fullmatch(part) for part in self.inputs.split(", ")):
            assert match
            random, shape = self.random(seed, f"input {number}"), self.shape(seed, match["shape"])
            kind, _, limit = (match["kind"] or "normal").partition(" ")
            if kind == "below":
                (count,) = self.shape(seed, limit)
                ids = random.randint(count, size=shape)
                ids.flat[0], ids.flat[-1] = 0, count - 1
                arrays.append(ids)
            else:
                x = random.standard_normal(shape)
                kinds = {"normal": x, "positive": 0.5 + abs(x), "large": 60 * x, "whole": x.round()}
                arrays.append(np.asarray(kinds[kind], np.float32))
        return arrays

    def upstream(self, seed: int, shape: tuple[int, ...]) -> NDArray[Any]:
        """The gradient that arrives at the result."""
        return np.asarray(self.random(seed, "upstream").standard_normal(shape), np.float32)
