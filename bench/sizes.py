"""The model shapes that every contender is measured at."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    """A model's shape and its batch."""

    layers: int
    heads: int
    width: int
    context: int
    batch: int
    vocab_size: int


SIZES = {
    "micro": Size(1, 2, 16, 16, 2, 128),  # for trying a suite out on a software adapter
    "tiny": Size(2, 2, 64, 64, 16, 128),
    "small": Size(4, 4, 192, 128, 16, 200),
    "base": Size(6, 4, 256, 128, 32, 2000),
    "baby": Size(6, 6, 384, 256, 64, 128),
}
