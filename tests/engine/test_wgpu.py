"""The WGSL kernels against PyTorch, through wgpu. Mesa's software adapter has f16, which Chromium's lacks."""

import asyncio

import pytest

from bench.checks.batch import run_cases
from bench.checks.judging import failures
from bench.checks.op_cases import OP_CASES
from bench.checks.variants import VARIANTS
from chalklm.backends import open_backend

# Chromium tests the variants with subgroups.
WITHOUT_SUBGROUPS = [name for name, variant in VARIANTS.items() if not variant.subgroups]


@pytest.fixture(scope="module")
def check():
    with asyncio.Runner() as runner:
        backend = runner.run(open_backend("webgpu"))
        yield lambda names, variant=None, **how: failures(
            runner.run(run_cases(backend, names, variant, **how)), variant
        )


@pytest.mark.parametrize("name", OP_CASES)
def test_op(check, name):
    assert not check([name])


def test_ten_steps(check):
    assert not check(["v2"])


def test_ten_steps_with_f16_products(check):
    assert not check(["v2"], "direct f16-products narrow")


def test_fused_ops_by_their_definitions(check):
    names = ["gelu", "rms_norm", "softmax", "rope", "attention with an odd head"]
    assert not check(names, defined=True)


@pytest.mark.parametrize("variant", WITHOUT_SUBGROUPS)
def test_variant(check, variant):
    assert not check(VARIANTS[variant].quick_cases, variant)
