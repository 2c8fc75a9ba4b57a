"""The engine against PyTorch in Chromium, through Pyodide."""

import pytest

from bench.checks.judging import failures
from bench.checks.op_cases import OP_CASES
from bench.checks.variants import VARIANTS
from bench.paths import worker_files

GPU_CONTENDERS = ["ours", "ours-webgl"]  # names in bench/contenders.py
# wgpu tests the rest: SwiftShader has no f16, and compiles slowly.
WITH_SUBGROUPS = [name for name, variant in VARIANTS.items() if variant.subgroups and not variant.f16]

SETUP = """
from bench.checks.batch import run_cases
from bench.contenders import CONTENDERS
from bench.worker.job import Job

jobs = {name: Job(host, contender, {}) for name, contender in CONTENDERS.items()}
"""
RUN = 'await run_cases(await jobs[argument["contender"]].backend(), argument["names"], argument["variant"])'


@pytest.fixture(scope="module")
def check(harness):
    harness.run(SETUP, worker_files())

    def run(contender, names, variant=None):
        outcomes = harness.run(RUN, argument={"contender": contender, "names": list(names), "variant": variant})
        assert list(outcomes) == list(names)
        return failures(outcomes, variant)

    return run


@pytest.mark.parametrize("contender", ["ours-numpy", *GPU_CONTENDERS])
def test_every_op(check, contender):
    assert not check(contender, OP_CASES)


@pytest.mark.parametrize("name", ["v1 with RoPE", "v1 learned", "v2", "v2 with Muon"])
@pytest.mark.parametrize("contender", ["ours-numpy", *GPU_CONTENDERS])
def test_ten_steps(check, contender, name):
    assert not check(contender, [name])


def test_a_device_with_default_limits_and_no_optional_feature(check):
    assert not check("ours-plain", ["matmul between elementwise ops", "attention with an odd head"])


@pytest.mark.parametrize("variant", WITH_SUBGROUPS)
def test_variant(check, variant):
    assert not check("ours", VARIANTS[variant].quick_cases, variant)
