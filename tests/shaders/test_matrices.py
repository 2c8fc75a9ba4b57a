"""The kernels on subgroup matrices, against PyTorch."""

import asyncio
from dataclasses import replace

import pytest

from bench.checks.batch import run_cases
from bench.checks.judging import failures
from bench.checks.op_cases import OP_CASES
from bench.checks.ours import trace_op
from bench.checks.variants import MATRIX_CASES, MATRIX_VARIANTS
from chalklm.backends.webgpu import WebGPUBackend
from chalklm.backends.webgpu.choices import Choices
from chalklm.backends.webgpu.tuning import working_matrices
from tests.shaders.dawn import dawn_device

NARROW, WIDE = MATRIX_VARIANTS


@pytest.fixture(scope="module")
def device():
    with dawn_device() as device:
        yield device


def wrong(device, cases, variant):
    return failures(asyncio.run(run_cases(WebGPUBackend(device), cases, variant)), variant)


@pytest.mark.parametrize("case", MATRIX_CASES)
def test_op(device, case):
    backend = MATRIX_VARIANTS[NARROW].on(WebGPUBackend(device), device.adapter)
    files = {launch.file for _, launch in backend.lower(trace_op(OP_CASES[case], 0, True)[0], True).steps}
    assert files & {"matmul_matrices", "attention_matrices"} and not files & {"matmul", "attention"}
    assert not wrong(device, [case], NARROW)


def test_ten_steps_on_the_smallest_tiles(device):
    assert not wrong(device, ["v2"], WIDE)


def test_subgroups_may_be_smaller_than_the_largest(device, monkeypatch):
    monkeypatch.setattr(device, "adapter", replace(device.adapter, matrix_threads=32))
    assert not wrong(device, ["two matmuls, odd", "attention with dropout"], NARROW)


def test_the_tuner_tries_only_what_compiles_and_is_right(device, monkeypatch):
    def working():
        found = working_matrices(device.adapter, Choices(), WebGPUBackend(device)._compile_with)
        return [choices.matrices for choices in asyncio.run(found)]

    assert working() == ["matmul", "everywhere"]
    create = device.create_replay

    async def spoil(replay):
        for shader in replay["shaders"]:
            shader["code"] = shader["code"].replace(old, new)
        return await create(replay)

    monkeypatch.setattr(device, "create_replay", spoil)
    old, new = "normaliser + log(sum)", "normaliser"
    assert working() == ["matmul"]
    old, new = "subgroupMatrixStore<row_major>", "subgroupMatrixStore<another_syntax>"
    assert working() == []


def test_the_unrolled_shaders_that_a_gpu_gets_compile(device, monkeypatch):
    monkeypatch.setattr(device, "adapter", replace(device.adapter, software=False))
    backend = MATRIX_VARIANTS[WIDE].on(WebGPUBackend(device), device.adapter)
    for case in ("two matmuls, odd", "attention with dropout"):
        program = asyncio.run(backend.compile(trace_op(OP_CASES[case], 0, True)[0], True))
        assert any("const j = 1u" in source.code for source in program.lowered.sources)
