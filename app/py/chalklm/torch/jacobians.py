"""torch.autograd.functional: whole Jacobians, and the check of a backward pass against finite differences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalklm.torch.autograd import enable_grad, grad, no_grad
from chalklm.torch.errors import missing_from
from chalklm.torch.functions.creation import eye
from chalklm.torch.functions.shaping import stack
from chalklm.torch.handle import Tensor, array_of

__getattr__ = missing_from("torch.autograd.functional")


def _several(given: Any) -> tuple[Any, ...]:
    return (given,) if isinstance(given, Tensor) else tuple(given)


def _jacobians(output: Tensor, inputs: Sequence[Tensor], create_graph: bool = False) -> tuple[Any, ...]:
    """One for each input, of shape (*output, *input). Each of the output's elements takes a backward pass."""
    seeds = eye(output.numel(), dtype=output.dtype).reshape(-1, *output.shape)
    rows: list[tuple[Any, ...]] = [(None,) * len(inputs)] * len(seeds)
    if output.requires_grad:
        rows = [grad(output, inputs, seed, True, create_graph, allow_unused=True) for seed in seeds]
    return tuple(
        stack([x.new_zeros(x.shape) if row[n] is None else row[n] for row in rows]).reshape(output.shape + x.shape)
        for n, x in enumerate(inputs)
    )


def jacobian(func: Callable[..., Any], inputs: Any, create_graph: bool = False) -> Any:
    with enable_grad():
        own = [x.clone() if create_graph and x.requires_grad else x.detach().requires_grad_() for x in _several(inputs)]
        outputs = func(*own)
        found = [_jacobians(output, own, create_graph) for output in _several(outputs)]
    by_output = tuple(each[0] if isinstance(inputs, Tensor) else each for each in found)
    return by_output[0] if isinstance(outputs, Tensor) else by_output


def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
) -> bool:
    inputs = _several(inputs)
    if not (checked := [x for x in inputs if isinstance(x, Tensor) and x.requires_grad]):
        raise ValueError("gradcheck expects at least one input tensor to require gradient")

    def nudged(x: Tensor, place: tuple[int, ...], amount: float, number: int) -> Any:
        with no_grad():
            before = x[place].item()
            x[place] = before + amount
            result = array_of(_several(func(*inputs))[number]).copy()
            x[place] = before
        return result

    for number in range(len(_several(func(*inputs)))):
        if not (output := _several(func(*inputs))[number]).requires_grad:
            continue
        for n, (x, found) in enumerate(zip(checked, list(map(array_of, _jacobians(output, checked))), strict=True)):
            slopes = [
                (nudged(x, at, eps, number) - nudged(x, at, -eps, number)) / (2 * eps) for at in np.ndindex(x.shape)
            ]
            if np.allclose(found, numerical := np.stack(slopes, -1).reshape(found.shape), rtol, atol):
                continue
            if raise_exception:
                which = f"output {number} with respect to input {n}"
                raise RuntimeError(f"Jacobian mismatch for {which},\nnumerical:{numerical}\nanalytical:{found}")
            return False
    return True
