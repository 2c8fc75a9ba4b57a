"""The NumPy back end against PyTorch, and whether the cases leave anything out."""

import asyncio

import numpy as np
import pytest

from bench.checks.op_cases import OP_CASES
from bench.checks.ours import draws, run_case, trace_op
from bench.checks.reference import disagreements
from bench.checks.trajectories import TRAJECTORIES
from chalklm.backends.numpy import NumpyBackend
from chalklm.graph import DEFINITIONS
from chalklm.ops.tensor import GRADIENTS


def run(name, seed=0, **options):
    return asyncio.run(run_case(NumpyBackend(), name, seed, **options))


@pytest.mark.parametrize("defined", [False, True], ids=["fused", "by definition"])
@pytest.mark.parametrize("name", OP_CASES)
def test_op(name, defined):
    for seed in range(5):
        assert not disagreements(name, run(name, seed, defined=defined), seed)


@pytest.mark.parametrize("name", TRAJECTORIES)
def test_ten_steps(name):
    ours = run(name)
    assert not disagreements(name, ours)
    assert ours["losses"][-1] < ours["losses"][0] - 0.3


def test_every_gradient_and_definition_has_a_case():
    covered = {node.op for case in OP_CASES.values() for node in trace_op(case, 0)[0].nodes}
    assert GRADIENTS.keys() | DEFINITIONS.keys() <= covered


@pytest.mark.parametrize("damage", [lambda x: x * 1.001, lambda x: np.where(x == x.max(), np.nan, x), np.ravel])
def test_the_comparison_notices(damage):
    ours = run("matmul")
    assert disagreements("matmul", ours | {"gradient of input 1": damage(ours["gradient of input 1"])})


def test_random_numbers_are_uniform():
    numbers = asyncio.run(draws((100_000,)))["draws"]
    assert numbers.min() >= 0 and numbers.max() < 1
    assert np.histogram(numbers, 10, (0, 1))[0] == pytest.approx(10_000, rel=0.04)
    assert abs(np.corrcoef(numbers[1:], numbers[:-1])[0, 1]) < 0.015
