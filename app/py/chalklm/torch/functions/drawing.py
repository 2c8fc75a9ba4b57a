"""Random tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from chalklm.graph import Array
from chalklm.torch import dtypes
from chalklm.torch.engine.values import holding
from chalklm.torch.functions.conversion import assign
from chalklm.torch.functions.creation import made, offer_with_like, zeros
from chalklm.torch.generator import DEFAULT, Generator
from chalklm.torch.handle import Tensor, array_of, from_array, function, method, offer, public, sizes_of

offer("manual_seed", DEFAULT.manual_seed, as_method=False)
offer("seed", DEFAULT.seed, as_method=False)
offer("initial_seed", DEFAULT.initial_seed, as_method=False)
offer("get_rng_state", DEFAULT.get_state, as_method=False)
offer("set_rng_state", DEFAULT.set_state, as_method=False)


def _filled(x: Tensor, numbers: Array) -> Tensor:
    return assign(x, holding(numbers.astype(x.dtype.numpy, copy=False).reshape(x.shape)))


def _floats(x: Tensor) -> dtypes.dtype:
    if not x.dtype.is_floating_point:
        raise RuntimeError(f"These random numbers need a floating point dtype, not {x.dtype}")
    return x.dtype


@method
def uniform_(self: Tensor, a: float = 0.0, b: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    numbers = (generator or DEFAULT).uniform(self.numel(), _floats(self))
    low, high = np.array([a, b], numbers.dtype)
    return _filled(self, numbers if (a, b) == (0, 1) else numbers * np.float64(high - low) + low)


@method
def normal_(self: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    numbers = (generator or DEFAULT).normal(self.numel(), _floats(self))
    numbers *= std
    numbers += mean
    return _filled(self, numbers)


@method
def exponential_(self: Tensor, lambd: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    return _filled(self, (generator or DEFAULT).exponential(self.numel()) / lambd)


@method
def bernoulli_(self: Tensor, p: Any = 0.5, *, generator: Generator | None = None) -> Tensor:
    kind = p.dtype if isinstance(p, Tensor) else dtypes.float64
    return _filled(self, (generator or DEFAULT).uniform(self.numel(), kind).reshape(self.shape) < array_of(p))


@method
def random_(self: Tensor, low: int = 0, to: int | None = None, *, generator: Generator | None = None) -> Tensor:
    if to is None:
        whole = dtypes.iinfo(self.dtype).max if not self.dtype.is_floating_point else 2 / dtypes.finfo(self.dtype).eps
        low, to = 0, low or int(whole) + 1
    if to <= low:
        raise RuntimeError(f"random_ expects 'from' to be less than 'to', but got from={low} >= to={to}")
    return _filled(self, (generator or DEFAULT).below(to - low, self.numel()) + low)


def _drawn(fill: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def make(*sizes: Any, generator: Generator | None = None, requires_grad: bool = False, **options: Any) -> Tensor:
        return fill(zeros(*sizes, **options), generator=generator).requires_grad_(requires_grad)

    return make


offer_with_like("rand", _drawn(uniform_))
offer_with_like("randn", _drawn(normal_))


@function
def randint(*given: Any, generator: Generator | None = None, dtype: Any = None, **options: Any) -> Tensor:
    """randint(low=0, high, size)"""
    named = [options.pop(name) for name in ("low", "high", "size") if name in options]
    *bounds, size = *given, *named
    numbers = random_(zeros(sizes_of([size]), dtype=dtypes.int64), *map(int, [0, *bounds][-2:]), generator=generator)
    return made(array_of(numbers), dtypes.int64, dtype, **options)


@function
def randint_like(input: Tensor, *bounds: int, dtype: Any = None, **options: Any) -> Tensor:
    return randint(*bounds, size=input.shape, dtype=dtype or input.dtype, **options)


@function
def randperm(n: int, *, generator: Generator | None = None, **options: Any) -> Tensor:
    return made((generator or DEFAULT).order(int(n)), dtypes.int64, **options)


@function
def normal(
    mean: Any, std: Any = 1.0, size: Any = None, *, generator: Generator | None = None, **options: Any
) -> Tensor:
    if size is not None:
        return _drawn(lambda x, generator: normal_(x, mean, std, generator=generator))(
            size, generator=generator, **options
        )
    noise = normal_(zeros(np.broadcast_shapes(*(getattr(x, "shape", ()) for x in (mean, std)))), generator=generator)
    return (noise * std + mean).detach()  # type: ignore[no-any-return]


@public
def bernoulli(input: Tensor, p: float | None = None, *, generator: Generator | None = None) -> Tensor:
    return bernoulli_(zeros(input.shape, dtype=input.dtype), input if p is None else p, generator=generator)


@public
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
) -> Tensor:
    weights, generator = array_of(input), generator or DEFAULT
    if input.ndim not in (1, 2):
        raise RuntimeError("prob_dist must be 1 or 2 dim")
    if not (weights.min() >= 0 and weights.max() < np.inf):
        raise RuntimeError("probability tensor contains either `inf`, `nan` or element < 0")
    if not weights.sum(-1).all():
        raise RuntimeError("invalid multinomial distribution (sum of probabilities <= 0)")
    if replacement and num_samples > 1:
        ends = np.cumsum(weights.reshape(-1, weights.shape[-1]), -1)
        drawn = [np.searchsorted(row / row[-1], generator.uniform(num_samples, dtypes.float64)) for row in ends]
        return from_array(np.array(drawn, np.int64).reshape(*weights.shape[:-1], num_samples))
    if num_samples > weights.shape[-1]:
        raise RuntimeError("cannot sample n_sample > prob_dist.size(-1) samples without replacement")
    # Each outcome waits an exponential time, at its own rate, and the first to arrive are drawn.
    speeds = weights / generator.exponential(weights.size).astype(weights.dtype).reshape(weights.shape)
    first = speeds.argmax(-1, keepdims=True) if num_samples == 1 else np.argsort(-speeds)[..., :num_samples]
    return from_array(first.astype(np.int64))
