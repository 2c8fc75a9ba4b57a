"""The engine against PyTorch in Chromium, through Pyodide."""

import pytest

from bench.checks.judging import failures
from bench.checks.op_cases import OP_CASES
from bench.checks.trajectories import EXAMPLES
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


@pytest.mark.parametrize("contender", ["ours-numpy", "ours-wasm", *GPU_CONTENDERS])
def test_every_op(check, contender):
    assert not check(contender, OP_CASES)


@pytest.mark.parametrize("name", ["v1 with RoPE", "v1 learned", "v2", "default recipe"])
@pytest.mark.parametrize("contender", ["ours-numpy", "ours-wasm", *GPU_CONTENDERS])
def test_ten_steps(check, contender, name):
    assert not check(contender, [name])


@pytest.mark.parametrize("contender", GPU_CONTENDERS)
def test_each_example_trains_as_in_pytorch_and_resumes_bit_for_bit(check, contender):
    assert not check(contender, EXAMPLES)


def test_a_device_with_default_limits_and_no_optional_feature(check):
    assert not check("ours-plain", ["matmul between elementwise ops", "attention with an odd head"])


COMPATIBILITY = """
from pyodide.ffi import to_js
from chalklm.backends import open_backend

least = await open_backend("webgpu", await host.openWebGPU(True, to_js(["compatibility"])))
assert least.device.adapter.threads == 128
await run_cases(least, *argument)
"""


@pytest.mark.usefixtures("check")
@pytest.mark.parametrize("variant", ["small f32 narrow", "large f32 wide"])
def test_compatibility_mode(harness, variant):
    assert not failures(harness.run(COMPATIBILITY, argument=[VARIANTS[variant].quick_cases, variant]), variant)


@pytest.mark.parametrize("variant", WITH_SUBGROUPS)
def test_variant(check, variant):
    assert not check("ours", VARIANTS[variant].quick_cases, variant)


DECODING = """
from bench.checks.decoding import decoding_faults

await decoding_faults(await jobs[argument[0]].backend(), *argument[1:])
"""


@pytest.mark.usefixtures("check")
@pytest.mark.parametrize("contender", ["ours-numpy", "ours-wasm", "ours-plain", "ours-webgl"])
def test_packed_weights_and_generation(harness, contender):
    assert harness.run(DECODING, argument=[contender]) == []


def test_generation_with_the_kernels_of_a_real_gpu(harness, check):
    variant = "medium f32 subgroups wide"
    assert harness.run(DECODING, argument=["ours", variant, True]) == []
    assert not check("ours", ["sample in rows"], variant)


READS = """
import asyncio
import numpy as np
from pyodide.ffi import create_proxy
from chalklm.backends import open_backend

bridge = await host.openWebGPU()
device = (await open_backend("webgpu", bridge)).device
numbers, buffer = np.arange(2**13, dtype=np.float32), device.create_buffer(2**15)
device.write(buffer, numbers.view(np.uint8).data)
sizes = [4, 2**15, 2**14, 8, 2**14 + 4, 0, 12, 16, 20]
together = await asyncio.gather(*(device.read(buffer, size) for size in sizes))
made, create = [], bridge.device.createBuffer.bind(bridge.device)
bridge.device.createBuffer = create_proxy(lambda wanted: made.append(wanted.size) or create(wanted))
in_turn = [await device.read(buffer, size) for size in sizes]
[together == in_turn == [numbers.tobytes()[:size] for size in sizes], made]
"""


def test_small_reads_use_their_buffers_again(harness):
    assert harness.run(READS) == [True, [2**15, 2**14 + 4]]
