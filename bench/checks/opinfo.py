"""`python -m bench.checks.opinfo [--backend B] [--most N] [NAME...]`: chalklm.torch on PyTorch's own OpInfo samples.

Each sample is run by both libraries, and its values, dtypes and gradients are compared. With a back end, every input
is put on it; with none, the host works small tensors out, as it does for a user.
"""

import argparse
import asyncio
import collections
import functools
import itertools
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

import chalklm.torch
from chalklm.backends import open_backend
from chalklm.torch.engine import plans
from chalklm.torch.engine.running import NOW
from chalklm.torch.errors import NotCoveredError

ours: Any = chalklm.torch
DTYPES = torch.float32, torch.int64, torch.bool
RELATIVE, ABSOLUTE = 1e-4, 1e-5  # the second is of the largest number in the result, if that is above 1
# These give memory as they find it, draw from the device's own generator, or only refuse.
LEFT_OUT = {"empty", "empty_like", "new_empty", "nn.functional.dropout", "bfloat16", "norm.nuc"}
MISDESCRIBED = {"rand_like", "normal.number_mean"}  # OpInfo calls randn_like for one, and swaps the other's arguments
ORDERING = {"argsort", "kthvalue", "median", "sort", "topk"}
SWAPPED = dict.fromkeys(("einsum", "where", "nn.functional.embedding"), (1, 0))  # a sample's first two arguments


def our_function(name: str) -> Any:
    """None if it is not covered."""
    try:
        found = functools.reduce(getattr, name.split("."), ours)
    except AttributeError:
        found = None
    if found is None or isinstance(found, ours.dtype):
        found = vars(ours.Tensor).get(name) or vars(ours.Tensor).get(f"{name}_")
    return found.fget if isinstance(found, property) else found


@functools.cache
def covered() -> list[Any]:
    from torch.testing._internal.common_methods_invocations import op_db

    return [info for info in op_db if our_function(info.name) and info.full_name not in LEFT_OUT]


def _mapped(change: Any, tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: _mapped(change, item) for key, item in tree.items()}
    if isinstance(tree, list | tuple):
        return (list if isinstance(tree, list) else tuple)(_mapped(change, item) for item in tree)
    return change(tree)


def _flat(tree: Any) -> list[Any]:
    found: list[Any] = []
    _mapped(found.append, tree)
    return found


def _ours(x: Any, on_device: bool) -> Any:
    if isinstance(x, torch.dtype):
        return getattr(ours, str(x).removeprefix("torch."))
    if isinstance(x, torch.device | torch.memory_format | torch.layout):
        return str(x)
    if not isinstance(x, torch.Tensor):
        return x
    tensor = ours.tensor(x.detach().to_dense().numpy(), requires_grad=x.requires_grad)
    if on_device:
        tensor._cell.reside()
    return tensor


def _compare(got: Any, wanted: Any) -> None:
    for mine, theirs in zip(_flat(got), _flat(wanted), strict=True):
        if isinstance(theirs, torch.Tensor):
            assert (str(mine.dtype), mine.shape) == (str(theirs.dtype), tuple(theirs.shape)), (mine.dtype, mine.shape)
            mine, theirs = mine.numpy(force=True), theirs.numpy(force=True)
        theirs = np.asarray(theirs, np.float64)
        largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
        np.testing.assert_allclose(np.asarray(mine, np.float64), theirs, RELATIVE, ABSOLUTE * largest)


def check(info: Any, sample: Any, on_device: bool) -> None:
    given = _mapped(
        lambda x: x.detach().clone().requires_grad_(x.requires_grad) if isinstance(x, torch.Tensor) else x,
        ((sample.input, *sample.args), sample.kwargs),
    )
    mine = _mapped(functools.partial(_ours, on_device=on_device), given)
    torch.manual_seed(42)  # which is also what OpInfo's random ops set
    ours.manual_seed(42)
    real = getattr(torch, info.name) if info.full_name in MISDESCRIBED else info.op
    wanted, function = real(*given[0], **given[1]), our_function(info.name)
    in_place = info.name.rstrip("_") + "_"
    if info.variant_test_name == "in_place" or function is vars(ours.Tensor).get(in_place):
        function = lambda x, *rest, **named: getattr(x.clone(), in_place)(*rest, **named)  # noqa: E731
    order = SWAPPED.get(info.name, ())
    got = function(*(mine[0][n] for n in order), *mine[0][len(order) :], **mine[1])
    pairs = [pair for pair in zip(_flat(got), _flat(wanted), strict=True) if getattr(pair[1], "requires_grad", False)]
    sources = [pair for pair in zip(_flat(mine), _flat(given), strict=True) if getattr(pair[1], "requires_grad", False)]
    if pairs and sources:
        seeds = [torch.randn_like(theirs) for _, theirs in pairs]
        torch.autograd.backward([theirs for _, theirs in pairs], seeds)
        if flowing := [
            (x, _ours(seed, on_device)) for (x, _), seed in zip(pairs, seeds, strict=True) if x.requires_grad
        ]:
            ours.autograd.backward(*zip(*flowing, strict=True))
    _compare(got, wanted)
    for x, theirs in sources:
        _compare(*(lib.zeros_like(y) if y.grad is None else y.grad for lib, y in ((ours, x), (torch, theirs))))


def _has_one_answer(info: Any, sample: Any) -> bool:
    """Not so with dropout, nor where the place of one of several equal numbers is asked for.

    Nor for the layer norm of one number, whose gradient is 0 here and a rounding error in PyTorch.
    """
    if info.name == "nn.functional.layer_norm" and sample.input.numel() == 1:
        return False
    ties = info.name in ORDERING and sample.input.unique().numel() < sample.input.numel()
    return not sample.kwargs.get("dropout_p") and not (ties and not sample.kwargs.get("stable"))


def _described(sample: Any) -> Any:
    given = sample.input, *sample.args, sample.kwargs
    return _mapped(lambda x: f"{x.dtype}{list(x.shape)}" if isinstance(x, torch.Tensor) else x, given)


def outcomes(info: Any, on_device: bool, most: int | None = None) -> Iterator[tuple[str, str]]:
    """For each sample "passed", "refused" with an error that names what is missing, or "failed"; and why."""
    before, NOW.host_runs = NOW.host_runs, 0 if on_device else NOW.host_runs
    try:
        for kind in (kind for kind in DTYPES if kind in info.supported_dtypes("cpu")):
            torch.manual_seed(0)
            gradients = info.supports_autograd and kind.is_floating_point
            samples = list(itertools.islice(info.sample_inputs("cpu", kind, requires_grad=gradients), most))
            for sample in (sample for sample in samples if _has_one_answer(info, sample)):
                try:
                    with warnings.catch_warnings(action="ignore"):
                        check(info, sample, on_device)
                    yield "passed", ""
                except Exception as error:
                    refused = isinstance(error, NotCoveredError) or "unexpected keyword argument" in str(error)
                    yield "refused" if refused else "failed", f"{error} For {_described(sample)}"
    finally:
        NOW.host_runs = before


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--backend")
    parser.add_argument("--most", type=int, help="samples of each op and dtype")
    options = parser.parse_args()
    if options.backend:
        plans.use(asyncio.run(open_backend(options.backend)))
    infos = [info for info in covered() if not options.names or info.name in options.names]
    totals = collections.Counter[str]()
    for info in infos:
        found = list(outcomes(info, bool(options.backend), options.most))
        totals.update(counts := collections.Counter(outcome for outcome, _ in found))
        for outcome in counts.keys() - {"passed"}:
            why = next(why for each, why in found if each == outcome)
            print(
                f"{info.full_name}: {counts[outcome]} of {len(found)} {outcome}, such as {' '.join(why.split()):.600}"
            )
    print(f"{len(infos)} ops:", ", ".join(f"{count:,} {outcome}" for outcome, count in totals.items()))
    return not totals["failed"]


if __name__ == "__main__":
    sys.exit(not main())
