"""Pooling along time, the last axis."""

from __future__ import annotations

import math
from typing import Any

from chalklm.torch.functions.creation import arange
from chalklm.torch.functions.shaping import stack
from chalklm.torch.handle import Tensor, sizes_of
from chalklm.torch.nn.functional.layers import pad

__all__ = ["adaptive_avg_pool1d", "adaptive_max_pool1d", "avg_pool1d", "max_pool1d"]


def _windows(x: Tensor, settings: list[Any], ceil_mode: bool, filler: float, beyond: float) -> Any:
    """(..., time) gives (..., windows, kernel size). With `ceil_mode` the last may reach `beyond` the padding."""
    size, stride, padding, dilation = (sizes_of([each])[0] for each in settings)
    reach = dilation * (size - 1) + 1
    if padding > reach // 2:
        raise RuntimeError(f"pad should be at most half of kernel size, but got pad={padding} and kernel_size={size}")
    padded = pad(x, (padding, padding), value=filler)
    short = (reach - padded.shape[-1]) % stride
    if ceil_mode and padded.shape[-1] + short - reach < padding + x.shape[-1]:  # it must begin within the input
        padded = pad(padded, (0, short), value=beyond)
    return padded.unfold(-1, reach, stride)[..., ::dilation]


def max_pool1d(
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    settings = [kernel_size, stride or kernel_size, padding, dilation]
    values, places = _windows(input, settings, ceil_mode, -math.inf, -math.inf).max(-1)
    if not return_indices:
        return values
    times = _windows(arange(input.shape[-1]), settings, ceil_mode, 0, 0)  # (windows, kernel size)
    return values, times[arange(len(times)), places]


def avg_pool1d(
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Any:
    settings = [kernel_size, stride or kernel_size, padding, 1]
    counted = _windows(input.new_ones(input.shape[-1]), settings, ceil_mode, count_include_pad, 0).sum(-1)
    return (_windows(input, settings, ceil_mode, 0, 0).sum(-1) / counted).to(input.dtype)


def _stretches(input: Tensor, output_size: Any) -> list[tuple[int, Tensor]]:
    """Each with its start."""
    time, (count,) = input.shape[-1], sizes_of([output_size])
    return [(start := n * time // count, input[..., start : -(-(n + 1) * time // count)]) for n in range(count)]


def adaptive_avg_pool1d(input: Tensor, output_size: Any) -> Tensor:
    return stack([each.mean(-1) for _, each in _stretches(input, output_size)], -1)


def adaptive_max_pool1d(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
    largest = [(start, each.max(-1)) for start, each in _stretches(input, output_size)]
    values = stack([each.values for _, each in largest], -1)
    return (values, stack([start + each.indices for start, each in largest], -1)) if return_indices else values
